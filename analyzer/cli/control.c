/* tranalyze control: steers a running program through its trace file. */
#include "libtrace/control.h"
#include "analyzer/cli/command.h"
#include "analyzer/control/record_controls.h"
#include "analyzer/report/report.h"
#include "analyzer/report/terminal.h"
#include "formats/binary/blocks.h"
#include "libtrace/settings.h"
#include "libtrace/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool check_trace(struct block_file *file, GError **error)
{
    char magic[TRACE_MAGIC_BYTES];
    if (!block_file_read(file, 0, magic, sizeof magic) ||
        memcmp(magic, TRACE_MAGIC, sizeof magic) != 0)
        return error_fail(error, "%s: it is not a trace; name the file that the program writes",
                          file->path);
    return block_file_look(file, error) &&
           (file->is_growing ||
            error_fail(error, "%s: no program is recording to it any more", file->path));
}

static bool save_snapshot(const struct block_file *file, const char *wanted, GError **error)
{
    size_t stem = strlen(file->path) - (g_str_has_suffix(file->path, ".bin") ? strlen(".bin") : 0);
    g_autofree char *beside = g_strdup_printf("%.*s.snapshot.bin", (int)stem, file->path);
    const char *path = wanted ? wanted : beside;
    errno = (int)-snapshot_save(file->descriptor, path);
    if (errno == EEXIST || errno == EBUSY)
        return error_fail(error, "%s: %s; name another file with -o", path,
                          errno == EEXIST ? "it is not a trace" : "a program is recording to it");
    if (errno)
        return error_system(error, path, "write");
    terminal_say(STYLE_PLAIN, "%s", path);
    return true;
}

static bool give_order(const struct block_file *file, const char *order, const char *list,
                       GError **error)
{
    struct trace_header *header =
        mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    /* The lock is against another of these commands, and no writer takes it. */
    if (header == MAP_FAILED || lockf(file->descriptor, F_LOCK, 1) != 0)
        return error_system(error, file->path, "steer");
    if (list)
        control_set_threads(header, list);
    else
        control_pause(header, &header->control.orders, strcmp(order, "stop") == 0);
    munmap(header, sizeof *header);
    return true;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    static struct line problem;
    g_autofree char *output = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Where the snapshot goes (trace.snapshot.bin)", "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    if (!command_parse(command, options, &argc, &argv, 1, 3, error))
        return 0;
    const char *order = argv[1];
    bool has_list = strcmp(order, "threads") == 0;
    bool is_snapshot = strcmp(order, "snapshot") == 0;
    int words = has_list ? 3 : 2;
    if (!has_list && !is_snapshot && strcmp(order, "start") != 0 && strcmp(order, "stop") != 0)
        return error_usage(error, "'%s': choose start, stop, snapshot or threads LIST", order);
    if (argc < words)
        return error_usage(error, "threads: give a list, or '*' for all");
    if (argc > words + 1 || (output && !is_snapshot))
        return error_usage(error, "%s takes one trace, and only snapshot takes -o", order);
    if (has_list && !settings_check_threads(order, argv[2], &problem))
        return error_usage(error, "%s", problem.text);
    if (has_list)
        record_controls_warn_of_long_names(argv[2]);

    struct block_file file = {.path = argc > words ? argv[words] : REPORT_DEFAULT_TRACE};
    file.descriptor = open(file.path, (is_snapshot ? O_RDONLY : O_RDWR) | O_CLOEXEC | O_NONBLOCK);
    if (file.descriptor < 0)
        return error_system(error, file.path, "open");
    if (check_trace(&file, error) && is_snapshot)
        save_snapshot(&file, output, error);
    else if (!*error)
        give_order(&file, order, has_list ? argv[2] : NULL, error);
    close(file.descriptor);
    return 0;
}

const struct command control_command = {
    .name = "control",
    .arguments = "start|stop|snapshot|threads LIST [FILE]",
    .summary = "Start, stop or copy the recording of a running program, or choose its threads",
    .example = "tranalyze control threads 'pool-*'",
    .run = run,
};
