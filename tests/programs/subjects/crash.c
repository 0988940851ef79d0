/* Dies of the fault named by its argument, in a second thread. */
#include "tests/programs/program.h"

static int *volatile nowhere = (int *)0x1230;
static volatile int zero;

TRACED void doomed(const char *how)
{
    if (strcmp(how, "write") == 0)
        *nowhere = 1;
    if (strcmp(how, "divide") == 0)
        zero = getpid() / zero;
    if (strcmp(how, "trap") == 0)
        __builtin_trap();
    if (strcmp(how, "past-file") == 0)
        zero = *(int *)mmap(NULL, 4, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    if (strcmp(how, "raise") == 0)
        raise(SIGSEGV);
    if (strcmp(how, "abort") == 0)
        abort();
}

TRACED void *worker(void *how)
{
    report("tid", gettid());
    doomed(how);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    join_thread(start_thread(worker, argv[1]));
    return 0;
}
