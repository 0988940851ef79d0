/* tranalyze replay: the calls in order, indented, with repeats folded. */
#include "analyzer/calls/call_report.h"
#include "analyzer/calls/listing.h"
#include "analyzer/calls/outline.h"
#include "analyzer/cli/command.h"

#include <stdio.h>

#define NOT_GIVEN G_MININT

struct replay {
    const struct trace_input *input;
    struct fold *fold; /* or NULL */
    struct outline *outline;
    struct table_stream *stream; /* for CSV and JSON */
    bool has_calls;
};

static const char *const columns[] = {CALL_REPORT_COLUMNS, "calls", "repeats", "rounds",
                                      "ends_round",        "value", NULL};

static void print_line(void *data, const struct folded_line *line)
{
    struct replay *replay = data;
    if (!replay->stream) {
        outline_print(replay->outline, line);
        return;
    }
    call_report_put(replay->stream, replay->input, &line->call);
    table_put_integer(replay->stream, line->calls);
    table_put_integer(replay->stream, line->repeats);
    table_put_integer(replay->stream, line->rounds);
    table_put_integer(replay->stream, line->cycle_place + 1 == line->cycle_length);
    if (line->call.id == CALL_ID_OF_VALUE)
        table_put_number(replay->stream, line->call.parent_id);
    else
        table_put_text(replay->stream, NULL);
}

static bool take_call(void *data, const struct call *call)
{
    struct replay *replay = data;
    replay->has_calls = true;
    if (replay->fold) {
        fold_add(replay->fold, call);
    } else {
        struct folded_line line;
        folded_line_set(&line, call);
        print_line(replay, &line);
    }
    return !ferror_unlocked(stdout);
}

static bool print_replay(const struct report *report, const struct trace_input *input,
                         struct listing_request request, bool folds, GError **error)
{
    struct replay replay = {.input = input, .outline = outline_new(input)};
    replay.stream = report->format == TABLE_TEXT ? NULL : table_begin(report->format, columns);
    replay.fold = folds ? fold_new(print_line, &replay) : NULL;
    if (request.last && !replay.stream)
        report_note(report, "Each thread's last calls, within those that were open then.");
    request.output = take_call;
    request.data = &replay;
    listing_run(input, &request, error);
    g_clear_pointer(&replay.fold, fold_finish);
    outline_finish(replay.outline);
    if (replay.stream)
        table_end(replay.stream, !*error);
    const struct hook_cost *cost = &input->source->hook_cost;
    if (replay.has_calls && !*error && report->format == TABLE_TEXT && cost->samples)
        report_note(report,
                    "Times are as recorded, with the hooks' %.0f ns a call; 'tree' takes that out.",
                    cost->inside_ns + cost->outside_ns);
    if (!replay.has_calls && !*error)
        report_note(report, request.min_ns || input->narrowing ? "No call passes these options."
                                                               : "The trace has no calls.");
    return !*error;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *min_time = NULL;
    int last = NOT_GIVEN;
    gboolean folds = TRUE;
    const GOptionEntry entries[] = {
        {"min-time", 0, 0, G_OPTION_ARG_STRING, &min_time, "Only calls this long, as in 1ms",
         "TIME"},
        {"last", 0, 0, G_OPTION_ARG_INT, &last,
         "Only each thread's last N calls, within their callers; a crashed thread first", "N"},
        {"no-fold", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &folds,
         "A line for every call, however it repeats", NULL},
        {0},
    };
    g_auto(Report) report = {.is_table = true};
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error))
        return ERROR_USAGE;
    struct listing_request request = {.last = (size_t)MAX(last, 0), .with_marks = true};
    if (min_time && !text_parse_duration(min_time, &request.min_ns))
        error_usage(error, "--min-time '%s': not a time; give a number and a unit, as in 1ms",
                    min_time);
    else if (last != NOT_GIVEN && last < 1)
        error_usage(error, "--last %d: give a number of calls, from 1 on", last);
    if (*error)
        return ERROR_USAGE;
    g_autoptr(TraceInput) input = call_report_open(&report, argc > 1 ? argv[1] : NULL, error);
    return input && print_replay(&report, input, request, folds, error) ? 0 : ERROR_FAILED;
}

const struct command replay_command = {
    .name = "replay",
    .arguments = "[FILE]",
    .summary = "Show the calls in order, indented, with repeats folded",
    .example = "tranalyze replay --no-system --under main --depth 4",
    .run = run,
};
