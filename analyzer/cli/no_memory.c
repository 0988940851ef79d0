/* GLib cannot return from a failed allocation, or a thread that it could not make: it logs a
 * fatal error or, if there is no memory even for that, aborts. Both lead here. */
#include "analyzer/cli/no_memory.h"

#include "formats/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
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

void no_memory_install(void)
{
    g_log_set_writer_func(write_log, NULL, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
}
