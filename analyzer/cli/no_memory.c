/* GLib cannot return from a failed allocation: it logs a fatal error or, if there is no
 * memory even for that, aborts. Both lead here. */
#include "analyzer/cli/no_memory.h"

#include "formats/error.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static _Noreturn void refuse(void)
{
    static const char message[] =
        "tranalyze: out of memory; allow it more, or narrow the analysis with --threads, "
        "--from and --to, or lower --max-nodes\n";
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(ERROR_FAILED);
}

static GLogWriterOutput write_log(GLogLevelFlags level, const GLogField *fields, gsize count,
                                  void *data)
{
    for (gsize i = 0; i < count && (level & G_LOG_LEVEL_ERROR); i++) {
        if (strcmp(fields[i].key, "MESSAGE") == 0 && strstr(fields[i].value, "failed to allocate"))
            refuse();
    }
    return g_log_writer_default(level, fields, count, data);
}

static void on_abort(int number)
{
    if (errno == ENOMEM)
        refuse();
    (void)raise(number);
}

void no_memory_install(void)
{
    g_log_set_writer_func(write_log, NULL, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_abort, .sa_flags = SA_RESETHAND}, NULL);
}
