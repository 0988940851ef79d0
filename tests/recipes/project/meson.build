project('app', 'c', 'cpp', default_options: ['libdir=lib'])

# RECIPE

words = static_library('words', 'words.c')
shapes = shared_library('shapes', 'shapes.cc', gnu_symbol_visibility: 'hidden', install: true)
app = executable('app', 'app.c', link_with: [words, shapes],
  install: true, install_rpath: '$ORIGIN/../lib')

test('first', app)
test('second', app, workdir: '/')
