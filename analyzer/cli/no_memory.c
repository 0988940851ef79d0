/* GLib cannot return from a failed allocation, or a thread that it could not make: it logs a
 * fatal error or, if there is no memory even for that, aborts. Both lead here. */
#include "analyzer/cli/no_memory.h"

#include "formats/error.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char no_memory[] =
    "tranalyze: out of memory; allow it more, or narrow the analysis with --threads, "
    "--from and --to, or lower --max-nodes\n";
static const char no_thread[] =
    "tranalyze: cannot start a thread; allow it more processes (ulimit -u) or memory\n";

static _Noreturn void refuse(const char *message)
{
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, strlen(message));
    _exit(ERROR_FAILED);
}

static GLogWriterOutput write_log(GLogLevelFlags level, const GLogField *fields, gsize count,
                                  void *data)
{
    for (gsize i = 0; i < count && (level & G_LOG_LEVEL_ERROR); i++) {
        if (strcmp(fields[i].key, "MESSAGE") != 0)
            continue;
        if (strstr(fields[i].value, "failed to allocate"))
            refuse(no_memory);
        if (strstr(fields[i].value, "creating thread"))
            refuse(no_thread);
    }
    return g_log_writer_default(level, fields, count, data);
}

static void on_abort(int number)
{
    if (errno == ENOMEM)
        refuse(no_memory);
    (void)raise(number);
}

/* glibc reserves 64 MB at a time for each thread's arena, what one thread frees cannot serve
 * another, and large blocks leave holes in a heap. Doing without is slower, so it is only for
 * where the address space is capped. */
static void spare_address_space(void)
{
#ifdef M_ARENA_MAX
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY)
        return;
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

void no_memory_install(void)
{
    spare_address_space();
    g_log_set_writer_func(write_log, NULL, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
}
