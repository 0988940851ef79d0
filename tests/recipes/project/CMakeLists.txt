cmake_minimum_required(VERSION 3.15)
project(app C CXX)

# RECIPE

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
add_library(words STATIC words.c)
add_library(shapes SHARED shapes.cc)
add_executable(app app.c)
target_link_libraries(app words shapes)
set_target_properties(app PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS app shapes)

enable_testing()
add_test(NAME first COMMAND app)
add_test(NAME second COMMAND app WORKING_DIRECTORY /)
