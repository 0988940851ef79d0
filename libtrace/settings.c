/* Parses the LIBTRACE_ variables. */
#include "libtrace/settings.h"

#include "formats/binary/format.h"
#include "libtrace/checksum.h"
#include "libtrace/name_lists.h"
#include "libtrace/quantity.h"
#include "libtrace/thread_list.h"
#include "libtrace/words.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define DEFAULT_MAX_BYTES (UINT64_C(16) << 30)
#define MOST_RING_BYTES (UINT64_C(1) << 40)

/* An empty variable counts as unset. */
static const char *variable(char *const *environment, const char *name)
{
    for (; environment && *environment; environment++) {
        const char *rest = line_after(*environment, name);
        if (rest && *rest == '=')
            return rest[1] ? rest + 1 : NULL;
    }
    return NULL;
}

static int32_t launcher_rank(char *const *environment)
{
    /* Slurm comes last: ranks that mpirun starts inside one of its jobs inherit its variable. */
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = variable(environment, names[i]);
        uint64_t rank;
        if (text && !*line_number(text, 10, &rank) && rank <= INT32_MAX)
            return (int32_t)rank;
    }
    return -1;
}

/* Ranks must not share a file, so x.bin becomes x.RANK.bin. A batch script has rank 0, and
 * keeps the name that it asked for. */
static void add_rank(struct settings *settings)
{
    static struct line plain;
    if (settings->rank <= 0 && !settings->is_launched)
        return;
    line_set(&plain, "%s", settings->output.text);
    line_set_numbered(&settings->output, &plain, (unsigned long)settings->rank);
}

static bool expand_output(struct settings *settings, const char *pattern, struct line *problem)
{
    static struct utsname system;
    struct line *output = &settings->output;
    bool is_own = false;
    output->length = 0;
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || *++at == '%') {
            line_add_byte(output, *at);
        } else if (*at == 'p') {
            is_own = true;
            line_add(output, "%lu", (unsigned long)KERNEL(getpid));
        } else if (*at == 'r') {
            is_own = true;
            line_add(output, "%lu", settings->rank < 0 ? 0UL : (unsigned long)settings->rank);
        } else if (*at == 'h') {
            KERNEL(uname, &system);
            line_add(output, "%s", system.nodename);
        } else {
            line_set(problem, SETTINGS_OUTPUT "=%s: %s", pattern,
                     "after % must come p (pid), h (host), r (rank) or %");
            return false;
        }
    }
    if (!is_own)
        add_rank(settings);
    return true;
}

/* The value is "RUN:HASH:RANK:PATH", with the rank plus one. One that is not ours, or is for
 * another output or rank, joins nothing. */
static void read_run(struct settings *settings, const char *text)
{
    uint64_t run_id;
    uint64_t hash;
    uint64_t rank;
    settings->is_launched = false;
    settings->run_id = 0;
    if (!text || *(text = line_number(text, 16, &run_id)) != ':' ||
        *(text = line_number(text + 1, 16, &hash)) != ':' ||
        *(text = line_number(text + 1, 16, &rank)) != ':')
        return;
    settings->is_launched = settings->rank >= 0 && rank != (uint64_t)settings->rank + 1;
    if (!settings->is_launched && (settings->output_hash == 0 || settings->output_hash == hash)) {
        settings->run_id = run_id;
        settings->run_path = text + 1;
    }
}

static bool read_choice(char *const *environment, const char *name, const char *off, const char *on,
                        bool *chosen, struct line *problem)
{
    const char *value = variable(environment, name);
    *chosen = value && words_equal(value, on);
    if (!value || *chosen || words_equal(value, off))
        return true;
    line_set(problem, "%s=%s: must be %s or %s", name, value, off, on);
    return false;
}

static bool read_waits(struct settings *settings, char *const *environment, struct line *problem)
{
    return read_choice(environment, SETTINGS_OFF_CPU, "0", "1", &settings->off_cpu, problem) &&
           name_lists_read(SETTINGS_COUNTERS, variable(environment, SETTINGS_COUNTERS),
                           name_lists_counters, &settings->counters, problem) &&
           name_lists_read(SETTINGS_LIBCALLS, variable(environment, SETTINGS_LIBCALLS),
                           name_lists_libcalls, &settings->libcalls, problem);
}

static bool read_size(char *const *environment, const char *name, const char *least,
                      uint64_t *bytes, struct line *problem)
{
    const char *value = variable(environment, name);
    uint64_t least_bytes = 0;
    quantity_parse_size(least, &least_bytes);
    if (!value || (quantity_parse_size(value, bytes) && *bytes >= least_bytes))
        return true;
    line_set(problem, "%s=%s: must be a size of at least %s, written like 64M or 2G", name, value,
             least);
    return false;
}

bool settings_check_threads(const char *what, const char *list, struct line *problem)
{
    struct thread_item item;
    if (thread_item_find_mistake(list, &item))
        line_set(problem, "%s '%s': at character %lu, %s; write it like " THREAD_LIST_EXAMPLE, what,
                 list, item.column, item.mistake);
    else if (line_length(list) >= TRACE_THREAD_LIST_BYTES)
        line_set(problem, "%s: the list is longer than %lu bytes; use ranges or globs", what,
                 TRACE_THREAD_LIST_BYTES - 1UL);
    else
        return true;
    return false;
}

static bool read_controls(struct settings *settings, char *const *environment, struct line *problem)
{
    const char *min_time = variable(environment, SETTINGS_MIN_TIME);
    if (min_time && !quantity_parse_duration(min_time, &settings->min_ns)) {
        line_set(problem, SETTINGS_MIN_TIME "=%s: must be a time with its unit, like 1ms or 50us",
                 min_time);
        return false;
    }
    settings->threads = variable(environment, SETTINGS_THREADS);
    settings->filter_path = variable(environment, SETTINGS_FILTER);
    settings->max_bytes = variable(environment, SETTINGS_RING) ? UINT64_MAX : DEFAULT_MAX_BYTES;
    if (!read_choice(environment, SETTINGS_PAUSED, "0", "1", &settings->paused, problem) ||
        !read_size(environment, SETTINGS_MAX_SIZE, "64K", &settings->max_bytes, problem) ||
        !read_size(environment, SETTINGS_RING, "1M", &settings->ring_bytes, problem))
        return false;
    if (settings->ring_bytes > MOST_RING_BYTES) {
        line_set(problem, SETTINGS_RING " must be at most 1T");
        return false;
    }
    if (settings->ring_bytes > settings->max_bytes) {
        line_set(problem, SETTINGS_RING " is larger than " SETTINGS_MAX_SIZE "; set only one");
        return false;
    }
    return !settings->threads ||
           settings_check_threads(SETTINGS_THREADS, settings->threads, problem);
}

static bool is_filter(const struct trace_filter *filter, uint64_t bytes)
{
    size_t unchecked = offsetof(struct trace_filter, depth);
    if (!filter || bytes < sizeof *filter ||
        !line_bytes_equal(filter->magic, TRACE_FILTER_MAGIC, sizeof filter->magic) ||
        filter->checksum != checksum_of(&filter->depth, bytes - unchecked) ||
        trace_filter_text_offset(filter) > bytes)
        return false;
    for (uint32_t i = 0; i < filter->module_count; i++)
        if (trace_filter_modules(filter)[i].end_range > filter->range_count)
            return false;
    return true;
}

/* 0 for what is not a regular file. */
static long size_of(long descriptor)
{
    static struct stat status;
    long error = KERNEL(fstat, descriptor, &status);
    return error || !S_ISREG(status.st_mode) ? error : status.st_size;
}

bool settings_load_filter(struct settings *settings, struct line *problem)
{
    const char *path = settings->filter_path;
    if (settings->filter || !path)
        return true;
    long descriptor = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    long bytes = descriptor < 0 ? descriptor : size_of(descriptor);
    long mapped =
        bytes <= 0 ? bytes : KERNEL(mmap, NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (descriptor >= 0)
        KERNEL(close, descriptor);
    if (mapped < 0) {
        line_set(problem, SETTINGS_FILTER "=%s: %s", path, line_error_text(mapped));
        return false;
    }
    settings->filter_bytes = (uint64_t)bytes;
    settings->filter = (const struct trace_filter *)mapped;
    if (is_filter(settings->filter, settings->filter_bytes))
        return true;
    line_set(problem, SETTINGS_FILTER "=%s: it is not a sound filter; 'tranalyze filter' makes one",
             path);
    return false;
}

bool settings_read(struct settings *settings, char *const *environment, struct line *problem)
{
    if (!read_choice(environment, "LIBTRACE_DISABLE", "0", "1", &settings->disabled, problem))
        return false;
    if (settings->disabled)
        return true;
    if (!read_waits(settings, environment, problem))
        return false;
    settings->rank = launcher_rank(environment);
    const char *pattern = variable(environment, SETTINGS_OUTPUT);
    settings->output_hash = pattern ? checksum_of(pattern, line_length(pattern)) : 0;
    if (!pattern)
        pattern = settings->rank < 0 ? "trace.bin" : "trace.%r.bin";
    read_run(settings, variable(environment, SETTINGS_RUN));
    return read_choice(environment, "LIBTRACE_CLOCK", "auto", "monotonic", &settings->monotonic,
                       problem) &&
           read_controls(settings, environment, problem) &&
           expand_output(settings, pattern, problem);
}

void settings_describe_run(const struct settings *settings, uint64_t run_id, const char *path,
                           struct line *variable)
{
    line_set(variable, SETTINGS_RUN "=%lx:%lx:%lx:%s", run_id, settings->output_hash,
             (uint64_t)settings->rank + 1, path);
}
