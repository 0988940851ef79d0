/* Writes a draft of the target. Devices and pipes are written as they are. */
#include "analyzer/export/output_file.h"

#include "analyzer/store/database.h"
#include "analyzer/store/interruption.h"
#include "formats/binary/format.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const struct stat *status, const char *path)
{
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

static bool is_recording(const char *path)
{
    char magic[TRACE_MAGIC_BYTES];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool matches = read(descriptor, magic, sizeof magic) == sizeof magic &&
                   memcmp(magic, TRACE_MAGIC, sizeof magic) == 0;
    close(descriptor);
    return matches;
}

static mode_t mode_for(const struct report *report)
{
    struct stat input;
    const char *path =
        report->trace_path ? report->trace_path : sqlite3_db_filename(report->database, "main");
    return stat(path, &input) == 0 ? (input.st_mode & 0066) | 0600 : 0600;
}

static bool adopt(struct output_file *file, int descriptor, GError **error)
{
    file->descriptor = descriptor;
    return descriptor >= 0 || error_system(error, file->name, "write");
}

bool output_file_open(struct output_file *file, const char *path, const struct report *reports,
                      size_t count, GError **error)
{
    bool is_stdout = !path || strcmp(path, "-") == 0;
    file->name = is_stdout ? "standard output" : path;
    struct stat status;
    bool exists = !is_stdout && stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return adopt(file, open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC), error);
    bool is_input = false;
    mode_t mode = exists ? status.st_mode : 0666;
    for (size_t i = 0; i < count; i++) {
        is_input |= exists && (is_same_file(&status, reports[i].path) ||
                               is_same_file(&status, reports[i].trace_path));
        mode &= mode_for(&reports[i]);
    }
    if (is_input || (exists && is_recording(path)))
        return error_fail(error, "%s: that is a trace or the input; choose another name", path);
    if (exists && database_is_sqlite(path))
        return error_fail(error, "%s: that is a database; choose another name", path);
    if (is_stdout || (exists && is_same_file(&status, "/dev/stdout")))
        return adopt(file, dup(STDOUT_FILENO), error);

    return output_file_begin(file, path, mode, error);
}

bool output_file_begin(struct output_file *file, const char *path, mode_t mode, GError **error)
{
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    file->name = path;
    /* A link stays a link. */
    g_autofree char *target = exists ? realpath(path, NULL) : g_strdup(path);
    if (!target || (exists && access(path, W_OK) != 0) || !draft_begin(&file->draft, target, mode))
        return error_system(error, path, "write");
    return adopt(file, dup(file->draft.descriptor), error);
}

bool output_file_publish(struct output_file *file, GError **error)
{
    interruption_defer();
    bool done = !file->draft.target ||
                draft_publish(&file->draft, DRAFT_REPLACE | (file->must_last ? DRAFT_SYNC : 0)) ||
                error_system(error, file->name, "write");
    interruption_allow();
    return done;
}

bool output_file_fill(struct output_file *file, const void *content, size_t size_bytes,
                      GError **error)
{
    FILE *stream = fdopen(file->descriptor, "w");
    bool is_written = stream && fwrite(content, 1, size_bytes, stream) == size_bytes;
    if ((stream ? fclose(stream) : close(file->descriptor)) != 0 || !is_written)
        return error_system(error, file->name, "write");
    return output_file_publish(file, error);
}

void output_file_clear(struct output_file *file)
{
    draft_end(&file->draft);
}
