/* A line for each call: its start, its time, and its name indented by its depth. */
#include "analyzer/calls/outline.h"

#include "analyzer/calls/call_report.h"
#include "analyzer/report/terminal.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    START_WIDTH = 12,
    TIME_WIDTH = 9,
    /* Deeper calls stand at this level, behind their depth as a number. */
    MOST_LEVELS = 40,
    LEAST_LEVELS = 4,
    /* In a narrow terminal, the indentation stops where it leaves this for a name and remarks. */
    FAIR_NAME_WIDTH = 32,
    LEAST_NAME_WIDTH = 10,
};

/* The bracket beside a cycle. */
enum bracket {
    BRACKET_NONE,
    BRACKET_FIRST,
    BRACKET_MIDDLE,
    BRACKET_LAST,
    BRACKET_COUNT
};

struct outline {
    const struct trace_input *input;
    const char *const *glyphs; /* each bracket, and then the sign for "times" */
    size_t terminal_width;
    int64_t levels; /* of indentation, at most */
    int64_t thread_id;
    bool is_in_cycle[MOST_LEVELS + 1]; /* the latest call of that level has more to follow */
    GPtrArray *names;                  /* printable, by function; NULL until needed */
    GString *text, *remarks;
};

struct outline *outline_new(const struct trace_input *input)
{
    static const char *const drawn[] = {"  ", "┌ ", "│ ", "└ ", "×"};
    static const char *const typed[] = {"  ", "/ ", "| ", "\\ ", "x"};
    size_t width = terminal_width(), fixed_width = START_WIDTH + TIME_WIDTH + 2 + FAIR_NAME_WIDTH;
    size_t levels = (width - MIN(width, fixed_width)) / 2;
    struct outline *outline = g_new(struct outline, 1);
    *outline = (struct outline){
        .input = input,
        .glyphs = g_get_charset(NULL) ? drawn : typed,
        .terminal_width = width,
        .levels = (int64_t)CLAMP(levels, LEAST_LEVELS, MOST_LEVELS),
        .names = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_new(NULL),
        .remarks = g_string_new(NULL),
    };
    return outline;
}

void outline_free(struct outline *outline)
{
    g_ptr_array_unref(outline->names);
    g_string_free(outline->text, TRUE);
    g_string_free(outline->remarks, TRUE);
    g_free(outline);
}

static void print_heading(struct outline *outline, int64_t thread_id)
{
    const struct catalog *catalog = outline->input->catalog;
    const struct process *process =
        catalog_process(catalog, catalog_thread(catalog, (uint32_t)thread_id)->process);
    g_autofree char *thread = call_report_thread(catalog, thread_id);
    if (outline->thread_id)
        putchar('\n');
    outline->thread_id = thread_id;
    if (process->signal_thread == thread_id && process->signal != UNKNOWN)
        terminal_say(STYLE_ALARM, "%s, killed by signal %" PRId64 " (%s)", thread, process->signal,
                     g_strsignal((int)process->signal));
    else
        terminal_say(STYLE_BOLD, "%s", thread);
    g_string_printf(outline->text, "%*s %*s   function\n", START_WIDTH, "start", TIME_WIDTH,
                    "time");
    terminal_put(STYLE_DIM, outline->text->str);
}

static const char *name_of(struct outline *outline, int64_t function)
{
    if (function >= outline->names->len)
        g_ptr_array_set_size(outline->names, (int)function + 1);
    void **name = &outline->names->pdata[function];
    if (!*name)
        *name = text_inert(trace_input_function(outline->input, function)->name);
    return *name;
}

static enum bracket bracket_of(const struct folded_line *line)
{
    if (line->cycle_length == 0)
        return BRACKET_NONE;
    if (line->cycle_place == 0)
        return BRACKET_FIRST;
    return line->cycle_place + 1 < line->cycle_length ? BRACKET_MIDDLE : BRACKET_LAST;
}

static void append_right(GString *text, const char *cell, size_t width)
{
    for (size_t used = text_width(cell); used < width; used++)
        g_string_append_c(text, ' ');
    g_string_append(text, cell);
    g_string_append_c(text, ' ');
}

static void append_indent(struct outline *outline, const struct folded_line *line)
{
    size_t level = (size_t)MIN(line->call.depth, outline->levels);
    for (size_t above = 0; above < level; above++)
        g_string_append(
            outline->text,
            outline->glyphs[outline->is_in_cycle[above] ? BRACKET_MIDDLE : BRACKET_NONE]);
    enum bracket bracket = bracket_of(line);
    outline->is_in_cycle[level] = bracket == BRACKET_FIRST || bracket == BRACKET_MIDDLE;
    g_string_append(outline->text, outline->glyphs[bracket]);
    if (line->call.depth >= outline->levels)
        g_string_append_printf(outline->text, "[%" PRId64 "] ", line->call.depth);
}

static const char *remarks_on(struct outline *outline, const struct folded_line *line)
{
    static const char *const endings[] = {[ENDED_RETURN] = "",
                                          [ENDED_TAILCALL] = "  (tail call)",
                                          [ENDED_UNWOUND] = "  (unwound)",
                                          [ENDED_UNFINISHED] = "  (unfinished)"};
    GString *remarks = g_string_truncate(outline->remarks, 0);
    if (line->repeats > 1)
        g_string_append_printf(remarks, " %s%s", outline->glyphs[BRACKET_COUNT],
                               text_count(line->repeats).text);
    g_string_append(remarks, endings[line->call.ended]);
    if (bracket_of(line) == BRACKET_FIRST)
        g_string_append_printf(remarks, "  (%s rounds)", text_count(line->rounds).text);
    return remarks->str;
}

/* A folded line shows the first of its values. */
static char *describe_mark(const struct folded_line *line)
{
    g_autofree char *label = text_inert(call_mark_label(&line->call));
    if (line->call.id == CALL_ID_OF_MARK)
        return g_strdup_printf("* %s", label);
    return g_strdup_printf("* %s = %" PRId64 "%s", label, line->call.parent_id,
                           line->calls > 1 ? ", ..." : "");
}

void outline_print(void *data, const struct folded_line *line)
{
    struct outline *outline = data;
    const struct call *call = &line->call;
    if (call->thread_id != outline->thread_id)
        print_heading(outline, call->thread_id);

    GString *text = g_string_truncate(outline->text, 0);
    append_right(text,
                 call_report_moment(outline->input->catalog, call->thread_id, call->start_ns).text,
                 START_WIDTH);
    g_autofree char *mark = call_mark_label(call) ? describe_mark(line) : NULL;
    append_right(text, mark ? "" : text_duration(call_busy_ns(call)).text, TIME_WIDTH);
    append_indent(outline, line);
    const char *name = mark ? mark : name_of(outline, call->function_id);
    const char *remarks = remarks_on(outline, line);
    g_autofree char *shortened = NULL;
    if (outline->terminal_width != SIZE_MAX) {
        size_t used = MIN(text_width(text->str) + text_width(remarks), outline->terminal_width);
        shortened = text_shortened(name, MAX(outline->terminal_width - used, LEAST_NAME_WIDTH));
    }
    fputs(g_string_append(text, shortened ? shortened : name)->str, stdout);
    if (*remarks)
        terminal_put(call->ended >= ENDED_UNWOUND ? STYLE_ALARM : STYLE_DIM, remarks);
    putchar('\n');
}
