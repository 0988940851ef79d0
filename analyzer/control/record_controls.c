/* Turns options into settings, through the variables that a linked program reads. */
#include "analyzer/control/record_controls.h"

#include "analyzer/control/binaries.h"
#include "analyzer/report/terminal.h"
#include "libtrace/thread_list.h"

#include <string.h>
#include <unistd.h>

void record_controls_add(struct record_controls *controls, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"paused", 0, 0, G_OPTION_ARG_NONE, &controls->paused,
         "Wait for trace_start() or 'tranalyze control start'", NULL},
        {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &controls->max_size,
         "Stop recording at this size (16G), and count what is lost", "SIZE"},
        {"ring", 0, 0, G_OPTION_ARG_FILENAME, &controls->ring,
         "Keep the file at this size, with the newest calls", "SIZE"},
        {"min-time", 0, 0, G_OPTION_ARG_FILENAME, &controls->min_time,
         "Keep only the calls that take this long", "TIME"},
        {"clock", 0, 0, G_OPTION_ARG_FILENAME, &controls->clock,
         "precise (the default), or sampled: faster, with statistical times", "CLOCK"},
        {"threads", 0, 0, G_OPTION_ARG_FILENAME, &controls->threads,
         "Record only these tids, ranges and name globs: 120-127,pool-*", "LIST"},
        {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &controls->binaries,
         "Also match GLOBs in this: a program behind a script, or a plugin", "FILE"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
    filter_options_add(&controls->filter, options);
}

static bool read_settings(const struct record_controls *controls, struct settings *settings,
                          GError **error)
{
    static struct line problem;
    const struct {
        const char *option, *variable, *value;
    } rows[] = {
        {"--paused", SETTINGS_PAUSED, controls->paused ? "1" : NULL},
        {"--max-size", SETTINGS_MAX_SIZE, controls->max_size},
        {"--ring", SETTINGS_RING, controls->ring},
        {"--min-time", SETTINGS_MIN_TIME, controls->min_time},
        {"--threads", SETTINGS_THREADS, controls->threads},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].value && !*rows[i].value)
            return error_usage(error, "%s: its value is empty", rows[i].option);
        if (rows[i].value)
            g_setenv(rows[i].variable, rows[i].value, true);
    }
    if (!filter_options_are_empty(&controls->filter))
        g_unsetenv(SETTINGS_FILTER);
    if (settings_read(settings, environ, &problem) && settings_load_filter(settings, &problem))
        return true;
    /* The message is to name what the user typed. */
    g_autoptr(GString) message = g_string_new(problem.text);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].value)
            g_string_replace(message, rows[i].variable, rows[i].option, 1);
    return error_usage(error, "%s", message->str);
}

static bool find_filter(struct record_controls *controls, const char *program,
                        struct settings *settings, GError **error)
{
    const struct filter_options *filter = &controls->filter;
    if (!settings->filter && filter_options_are_empty(filter))
        return true;
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (path && binaries_is_elf(path))
        g_strv_builder_add(builder, path);
    if (controls->binaries)
        g_strv_builder_addv(builder, (const char **)controls->binaries);
    g_auto(GStrv) binaries = g_strv_builder_end(builder);
    if (settings->filter)
        return filter_check_builds(settings->filter, binaries, error);
    if (!path)
        return true; /* That it cannot be run is the thing to say. */
    if (!*binaries && (filter->skip || filter->skip_from || filter->under))
        return error_usage(error, "%s: it is a script; name the programs behind it with --binary",
                           program);
    controls->made_filter = filter_make(filter, binaries, error);
    if (!controls->made_filter) {
        (*error)->domain = TRANALYZE_ERROR;
        (*error)->code = ERROR_USAGE;
        return false;
    }
    settings->filter = g_bytes_get_data(controls->made_filter, &settings->filter_bytes);
    return true;
}

void record_controls_warn_of_long_names(const char *list)
{
    enum {
        NAME_BYTES = 15
    };
    for (struct thread_item item = {0}; thread_item_next(list, &item);) {
        size_t least_bytes = 0;
        for (size_t i = 0; i < item.bytes; i++)
            least_bytes += item.text[i] != '*';
        if (least_bytes > NAME_BYTES && item.first_tid > item.last_tid)
            terminal_warn(
                "'%.*s' can match no thread: Linux keeps only the first %d bytes of a name",
                (int)item.bytes, item.text, NAME_BYTES);
    }
}

bool record_controls_apply(struct record_controls *controls, const char *program,
                           struct settings *settings, GError **error)
{
    const char *clock = controls->clock ? controls->clock : "precise";
    controls->is_sampled = g_ascii_strcasecmp(clock, "sampled") == 0;
    if (!controls->is_sampled && g_ascii_strcasecmp(clock, "precise") != 0)
        return error_usage(error, "--clock '%s': choose precise or sampled", clock);
    if (!read_settings(controls, settings, error))
        return false;
    if (settings->disabled)
        return true;
    record_controls_warn_of_long_names(settings->threads);
    return find_filter(controls, program, settings, error);
}

void record_controls_clear(struct record_controls *controls)
{
    g_free(controls->max_size);
    g_free(controls->ring);
    g_free(controls->min_time);
    g_free(controls->clock);
    g_free(controls->threads);
    g_strfreev(controls->binaries);
    filter_options_clear(&controls->filter);
    g_bytes_unref(controls->made_filter);
}
