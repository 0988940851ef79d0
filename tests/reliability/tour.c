/* Does a little of all that the runtime follows, one thing at a time, and at last execs itself.
 * Its argument is a library. What it prints does not depend on the runtime. */
#include "tests/programs/program.h"

#include <tranalyze/trace.h>

enum {
    CALLS = 1500 /* more than a first buffer holds */
};

LEAF(step)
LEAF(in_vfork_child)

static sem_t has_worked;

TRACED void *work(void *stays)
{
    trace_probe_begin("work");
    REPEAT (CALLS)
        step();
    trace_probe_end("work");
    sem_post(&has_worked);
    while (stays)
        pause();
    return NULL;
}

__attribute__((destructor)) LEAF(on_exit_of_process)

TRACED void use_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library != NULL);
    ((void (*)(void))dlsym(library, "library_entry"))();
    CHECK(dlclose(library) == 0);
}

TRACED void have_children(void)
{
    pid_t child = fork();
    if (child == 0) {
        work(NULL);
        _exit(3);
    }
    report("forked", status_of(child));
    child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        in_vfork_child(); // NOLINT(clang-analyzer-unix.Vfork)
        _exit(4);
    }
    report("vforked", status_of(child));
}

int main(int argc, char **argv)
{
    sem_init(&has_worked, 0, 0);
    start_thread(work, &has_worked);
    sem_wait(&has_worked);
    if (argc == 1)
        return 7;
    join_thread(start_thread(work, NULL));
    errno = EDOM;
    work(NULL);
    report("errno", errno);
    use_library(argv[1]);
    have_children();
    if (getenv("SNAPSHOT") && trace_snapshot("snapshot.bin") != 0)
        perror("no snapshot");
    execl(argv[0], argv[0], NULL);
    return 1;
}
