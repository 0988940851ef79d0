/* Parses the LIBTRACE_ variables. */
#include "libtrace/settings.h"

#include "libtrace/checksum.h"
#include "libtrace/name_lists.h"

#include <sys/utsname.h>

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
    *chosen = value && line_equal(value, on);
    if (!value || *chosen || line_equal(value, off))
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
           expand_output(settings, pattern, problem);
}

void settings_describe_run(const struct settings *settings, uint64_t run_id, const char *path,
                           struct line *variable)
{
    line_set(variable, SETTINGS_RUN "=%lx:%lx:%lx:%s", run_id, settings->output_hash,
             (uint64_t)settings->rank + 1, path);
}
