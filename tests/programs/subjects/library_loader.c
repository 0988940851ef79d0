/* Loads, calls and unloads each library that it is given, and prints where each one lay. */
#include "tests/programs/program.h"

#ifndef BINDING
#define BINDING 0
#endif

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | BINDING);
        CHECK(library != NULL);
        void (*entry)(void) = dlsym(library, "library_entry");
        entry();
        report("entry", (long)entry);
        CHECK(dlclose(library) == 0);
    }
    return 0;
}
