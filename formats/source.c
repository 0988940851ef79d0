/* Opens a file as the kind of source that its first bytes say it is. */
#include "formats/source.h"

#include "formats/binary/reader.h"
#include "formats/census.h"
#include "formats/import/import.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_uftrace_folder(int descriptor)
{
    return faccessat(descriptor, "task.txt", F_OK, 0) == 0 &&
           faccessat(descriptor, "info", F_OK, 0) == 0;
}

static bool check_kind(const char *path, int descriptor, GError **error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_system(error, path, "read");
    if (is_uftrace_folder(descriptor))
        return error_fail(error,
                          "%s: it is uftrace's data, which tranalyze does not read; build with "
                          "-finstrument-functions and run 'tranalyze record -- PROGRAM'",
                          path);
    if (S_ISDIR(status.st_mode))
        return error_fail(error, "%s: this is a folder, not a trace; name the trace file", path);
    if (!S_ISREG(status.st_mode))
        return error_fail(error, "%s: this is a pipe or device; save the trace to a file first",
                          path);
    if (status.st_size == 0)
        return error_fail(error, "%s: the file is empty; record the trace again", path);
    return true;
}

struct source *source_open(const char *path, struct catalog *catalog, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        if (errno == ENOENT)
            error_fail(error, "%s: no such file; 'tranalyze record -- PROGRAM' makes a trace",
                       path);
        else
            error_system(error, path, "open");
        return NULL;
    }
    if (!check_kind(path, descriptor, error)) {
        close(descriptor);
        return NULL;
    }
    char magic[TRACE_MAGIC_BYTES];
    ssize_t size_bytes = pread(descriptor, magic, sizeof magic, 0);
    bool is_binary = size_bytes > 0 && memcmp(magic, TRACE_MAGIC, (size_t)size_bytes) == 0;
    bool is_known = catalog->functions->len > 1;
    struct source *source = (is_binary ? reader_open : import_open)(catalog_text(catalog, path),
                                                                    descriptor, catalog, error);
    if (source && is_known) /* An earlier reading filled the catalog, and kept to the limits. */
        source->count = NULL;
    return source;
}

void source_close(struct source *source)
{
    g_clear_pointer(&source->census, census_free);
    source->close(source);
}

const char *ended_name(enum ended ended)
{
    static const char *const names[] = {
        [ENDED_RETURN] = "return",
        [ENDED_TAILCALL] = "tailcall",
        [ENDED_UNWOUND] = "unwound",
        [ENDED_UNFINISHED] = "unfinished",
    };
    return names[ended];
}

const char *state_name(enum trace_state state)
{
    static const char *const names[TRACE_STATES] = {
        [TRACE_STATE_NONE] = "none",       [TRACE_STATE_RUNNING] = "running",
        [TRACE_STATE_BLOCKED] = "blocked", [TRACE_STATE_PREEMPTED] = "preempted",
        [TRACE_STATE_UNKNOWN] = "unknown", [TRACE_STATE_WORKED] = "worked",
    };
    return names[state];
}
