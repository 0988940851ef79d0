/* Each argument is a library that its own thread loads, calls and unloads, over and over. */
#include "tests/programs/program.h"

UNTRACED void *reload(void *path)
{
    REPEAT (1000) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "library_entry"))();
        CHECK(dlclose(library) == 0);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    pthread_t other = start_thread(reload, argv[1]);
    reload(argv[2]);
    join_thread(other);
    return 0;
}
