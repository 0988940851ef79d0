/* A line for each call: its start, its time, and its name indented by its depth. */
#include "analyzer/calls/outline.h"

#include "analyzer/calls/call_report.h"
#include "analyzer/report/terminal.h"
#include "formats/put.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    START_WIDTH = 12,
    TIME_WIDTH = 9,
    /* Deeper calls stand at this level, behind their depth as a number. */
    MOST_LEVELS = 40,
    LEAST_LEVELS = 4,
    /* In a narrow terminal, the indentation stops where it leaves this for a name and remarks. */
    FAIR_NAME_WIDTH = 32,
    LEAST_NAME_WIDTH = 10,
    GLYPH_BYTES = 4, /* at most */
    REMEMBERED_FIGURES = 1 << 13,
    FLUSH_BYTES = 1 << 16,
};

/* The bracket beside a cycle. */
enum bracket {
    BRACKET_NONE,
    BRACKET_FIRST,
    BRACKET_MIDDLE,
    BRACKET_LAST,
    BRACKET_COUNT
};

/* Formatting a number costs far more than the rest of a line, and most of them recur. */
struct figure {
    int64_t value;
    size_t size_bytes; /* 0 until it is used */
    struct number_text number;
};

struct outline {
    const struct trace_input *input;
    const char *const *glyphs; /* each bracket, and then the sign for "times" */
    bool is_terminal;
    size_t terminal_width;
    int64_t levels; /* of indentation, at most */
    int64_t thread_id;
    uint64_t in_cycle; /* a bit for each level whose latest call has more to follow */
    GPtrArray *names;  /* printable GStrings, by function; NULL until needed */
    GString *text;     /* not yet printed */
    GString *remarks;
    struct figure durations[REMEMBERED_FIGURES], counts[REMEMBERED_FIGURES];
};

struct outline *outline_new(const struct trace_input *input)
{
    static const char *const drawn[] = {"  ", "┌ ", "│ ", "└ ", "×"};
    static const char *const typed[] = {"  ", "/ ", "| ", "\\ ", "x"};
    size_t width = terminal_width(), fixed_width = START_WIDTH + TIME_WIDTH + 2 + FAIR_NAME_WIDTH;
    size_t levels = (width - MIN(width, fixed_width)) / 2;
    struct outline *outline = g_new0(struct outline, 1);
    outline->input = input;
    outline->glyphs = g_get_charset(NULL) ? drawn : typed;
    outline->is_terminal = isatty(STDOUT_FILENO);
    outline->terminal_width = width;
    outline->levels = (int64_t)CLAMP(levels, LEAST_LEVELS, MOST_LEVELS);
    outline->names = g_ptr_array_new_with_free_func(put_free);
    outline->text = g_string_new(NULL);
    outline->remarks = g_string_new(NULL);
    return outline;
}

static void flush(struct outline *outline)
{
    fwrite(outline->text->str, 1, outline->text->len, stdout);
    outline->text->len = 0;
}

void outline_finish(struct outline *outline)
{
    flush(outline);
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
    flush(outline);
    if (outline->thread_id)
        putchar('\n');
    outline->thread_id = thread_id;
    if (process->signal_thread == thread_id && process->signal != UNKNOWN)
        terminal_say(STYLE_ALARM, "%s, killed by signal %" PRId64 " (%s)", thread, process->signal,
                     g_strsignal((int)process->signal));
    else
        terminal_say(STYLE_BOLD, "%s", thread);
    g_autofree char *heading =
        g_strdup_printf("%*s %*s   function\n", START_WIDTH, "start", TIME_WIDTH, "time");
    terminal_put(STYLE_DIM, heading);
}

static const GString *name_of(struct outline *outline, int64_t function)
{
    if (function >= outline->names->len)
        g_ptr_array_set_size(outline->names, (int)function + 1);
    void **name = &outline->names->pdata[function];
    if (G_UNLIKELY(!*name)) {
        *name = g_string_new(NULL);
        put_inert(*name, trace_input_function(outline->input, function)->name);
    }
    return *name;
}

static inline const struct figure *figure_of(struct figure *figures, int64_t value,
                                             struct number_text format(int64_t))
{
    struct figure *figure = &figures[(uint64_t)value % REMEMBERED_FIGURES];
    if (G_UNLIKELY(figure->value != value || figure->size_bytes == 0)) {
        *figure = (struct figure){.value = value, .number = format(value)};
        figure->size_bytes = strlen(figure->number.text);
    }
    return figure;
}

static enum bracket bracket_of(const struct folded_line *line)
{
    if (line->cycle_length == 0)
        return BRACKET_NONE;
    if (line->cycle_place == 0)
        return BRACKET_FIRST;
    return line->cycle_place + 1 < line->cycle_length ? BRACKET_MIDDLE : BRACKET_LAST;
}

/* Writes up to a whole number_text, so that the size of each copy is a constant. */
static inline char *put_right_at(char *at, const struct number_text *cell, size_t size_bytes,
                                 size_t width)
{
    memset(at, ' ', sizeof *cell);
    at += width - MIN(width, size_bytes);
    memcpy(at, cell, sizeof *cell);
    return put_at(at + size_bytes, " ");
}

static void put_times(struct outline *outline, const struct call *call)
{
    static const struct figure no_time;
    struct number_text start;
    const char *end =
        call_report_moment_at(start.text, outline->input->catalog, call->thread_id, call->start_ns);
    const struct figure *time =
        call->function_id < 0 ? &no_time
                              : figure_of(outline->durations, call_busy_ns(call), text_duration);
    char *at = put_room(outline->text, 3 * sizeof start);
    at = put_right_at(at, &start, (size_t)(end - start.text), START_WIDTH);
    put_end(outline->text, put_right_at(at, &time->number, time->size_bytes, TIME_WIDTH));
}

static inline char *put_blank_levels_at(char *at, size_t levels)
{
    return (char *)memset(at, ' ', (size_t)2 * MOST_LEVELS) + 2 * levels;
}

static void put_indent(struct outline *outline, const struct folded_line *line)
{
    size_t level = (size_t)MIN(line->call.depth, outline->levels), done = 0;
    enum bracket bracket = bracket_of(line);
    uint64_t above = outline->in_cycle & (((uint64_t)1 << level) - 1);
    outline->in_cycle = above | (uint64_t)(bracket == BRACKET_FIRST || bracket == BRACKET_MIDDLE)
                                    << level;

    char *at = put_room(outline->text, (size_t)2 * GLYPH_BYTES * MOST_LEVELS);
    for (; above; above &= above - 1) {
        size_t next = (size_t)__builtin_ctzll(above);
        at = put_at(put_blank_levels_at(at, next - done), outline->glyphs[BRACKET_MIDDLE]);
        done = next + 1;
    }
    at = put_blank_levels_at(at, level - done);
    at = bracket == BRACKET_NONE ? put_at(at, "  ") : put_at(at, outline->glyphs[bracket]);
    if (line->call.depth >= outline->levels)
        at = put_at(put_digits_at(put_at(at, "["), (uint64_t)line->call.depth), "] ");
    put_end(outline->text, at);
}

static void put_count(struct outline *outline, int64_t count)
{
    const struct figure *figure = figure_of(outline->counts, count, text_count);
    put_bytes(outline->remarks, figure->number.text, figure->size_bytes);
}

static GString *remarks_on(struct outline *outline, const struct folded_line *line)
{
    static const char *const endings[] = {[ENDED_TAILCALL] = "  (tail call)",
                                          [ENDED_UNWOUND] = "  (unwound)",
                                          [ENDED_UNFINISHED] = "  (unfinished)"};
    GString *remarks = outline->remarks;
    remarks->len = 0;
    if (line->repeats > 1) {
        put(remarks, " ");
        put(remarks, outline->glyphs[BRACKET_COUNT]);
        put_count(outline, line->repeats);
    }
    if (line->call.ended != ENDED_RETURN)
        put(remarks, endings[line->call.ended]);
    if (bracket_of(line) == BRACKET_FIRST) {
        put(remarks, "  (");
        put_count(outline, line->rounds);
        put(remarks, " rounds)");
    }
    return remarks;
}

/* A folded line shows the first of its values. */
static void put_mark(GString *text, const struct folded_line *line)
{
    put(text, "* ");
    put_inert(text, call_mark_label(&line->call));
    if (line->call.id == CALL_ID_OF_MARK)
        return;
    put(text, " = ");
    put_integer(text, line->call.parent_id);
    put(text, line->calls > 1 ? ", ..." : "");
}

/* The name is the end of the text, from `name_start` on. */
static void shorten_name(struct outline *outline, size_t line_start, size_t name_start,
                         GString *remarks)
{
    GString *text = outline->text;
    g_autofree char *name = g_strdup(put_ended(text) + name_start);
    text->len = name_start;
    size_t used = text_width(put_ended(text) + line_start) + text_width(put_ended(remarks));
    size_t room = outline->terminal_width - MIN(used, outline->terminal_width);
    g_autofree char *shortened = text_shortened(name, MAX(room, LEAST_NAME_WIDTH));
    put(text, shortened);
}

void outline_print(void *data, const struct folded_line *line)
{
    struct outline *outline = data;
    const struct call *call = &line->call;
    if (call->thread_id != outline->thread_id)
        print_heading(outline, call->thread_id);

    GString *text = outline->text;
    size_t line_start = text->len;
    put_times(outline, call);
    put_indent(outline, line);
    size_t name_start = text->len;
    if (call->function_id < 0) {
        put_mark(text, line);
    } else {
        const GString *name = name_of(outline, call->function_id);
        put_bytes(text, name->str, name->len);
    }
    GString *remarks = remarks_on(outline, line);
    if (outline->terminal_width != SIZE_MAX)
        shorten_name(outline, line_start, name_start, remarks);
    if (remarks->len > 0 && outline->is_terminal) {
        flush(outline);
        terminal_put(call->ended >= ENDED_UNWOUND ? STYLE_ALARM : STYLE_DIM, put_ended(remarks));
    } else if (remarks->len > 0) {
        put_bytes(text, remarks->str, remarks->len);
    }
    put(text, "\n");
    if (text->len >= FLUSH_BYTES || outline->is_terminal)
        flush(outline);
}
