/* Asks CTest what it calls the chosen tests: add_test may give a program any name. */
#ifndef ANALYZER_REACH_CTEST_H
#define ANALYZER_REACH_CTEST_H

#include <glib.h>

struct ctest_question {
    char *const *programs;        /* the paths of all that have tests */
    char *const *chosen_programs; /* of those that have a chosen one */
    char *const *gtest_patterns;  /* of the chosen tests, one each */
};

/* The names of CTest's tests that may run a chosen test, in the CMake build folders that hold
 * the chosen programs. Says on stderr where CTest could not be asked. */
char **ctest_names(const struct ctest_question *question);

#endif
