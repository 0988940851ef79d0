/* For people, a paragraph for each slow call; as CSV or JSON, a row. */
#include "analyzer/calls/slow_report.h"

#include "analyzer/calls/call_report.h"
#include "analyzer/calls/calls.sql.h"
#include "analyzer/calls/explanation.h"
#include "analyzer/report/terminal.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHOWN_BYSTANDERS = 5,
    /* How many names of a path people see at its start and at its end. */
    STACK_HEAD = 3,
    STACK_TAIL = 8,
    PATH_HEAD = 1,
    PATH_TAIL = 3,
    LEAST_TEXT_WIDTH = 30,
};

/* What a slow call is set against. */
struct baseline {
    int64_t function_id;
    int64_t calls;
    int64_t median_ns, median_overhead_ns;
    int64_t median_id; /* UNKNOWN with the trace gone: kept calls are no fair sample */
    GArray *paths;     /* of the median call; NULL until needed */
};

struct entry {
    const struct trace_input *input;
    const struct correction *correction;
    const struct slow_call *slow;
    const struct baseline *baseline;
    bool is_compared; /* with the median call */
    struct explanation explanation;
    bool *has_unresolved; /* anywhere in the report */
};

/* A corrected time, or a difference of two, with a mark if it is within its error. */
static struct number_text show_time(const struct entry *entry, const char *sign, int64_t net_ns,
                                    int64_t overhead_ns)
{
    bool is_unresolved =
        correction_is_unresolved(entry->correction, net_ns + overhead_ns, overhead_ns);
    struct number_text shown;
    g_snprintf(shown.text, sizeof shown.text, "%s%s%s", sign, text_duration(net_ns).text,
               is_unresolved ? "?" : "");
    *entry->has_unresolved |= is_unresolved;
    return shown;
}

static GPtrArray *names_of_stack(const struct entry *entry)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < entry->slow->stack_length; i++) {
        uint32_t function = entry->slow->stack[i];
        g_ptr_array_add(names, function ? (char *)trace_input_function(entry->input, function)->name
                                        : "...");
    }
    return names;
}

/* From beneath `above`, or from the root, to `path`. */
static GPtrArray *names_of_path(const struct entry *entry, const struct call_path *above,
                                const struct call_path *path)
{
    int length = 0;
    for (const struct call_path *step = path; step != above; step = step->parent)
        length++;
    GPtrArray *names = g_ptr_array_new();
    g_ptr_array_set_size(names, length);
    for (; path != above; path = path->parent)
        names->pdata[--length] = (char *)trace_input_function(entry->input, path->function)->name;
    return names;
}

/* Each frees `names`. */
static char *join_all(GPtrArray *names)
{
    g_ptr_array_add(names, NULL);
    char *text = g_strjoinv(";", (char **)names->pdata);
    g_ptr_array_unref(names);
    return text;
}

static char *join_ends(GPtrArray *names, guint head, guint tail)
{
    if (names->len > head + 1 + tail) {
        g_ptr_array_remove_range(names, head, names->len - head - 1 - tail);
        names->pdata[head] = "...";
    }
    g_ptr_array_add(names, NULL);
    char *text = g_strjoinv(" > ", (char **)names->pdata);
    g_ptr_array_unref(names);
    return text;
}

static const char *const columns[] = {CALL_REPORT_COLUMNS,
                                      "time_ns",
                                      "overhead_ns",
                                      "stack",
                                      "median_id",
                                      "median_ns",
                                      "cause",
                                      "cause_extra_ns",
                                      "other_thread_id",
                                      "other_path",
                                      "other_ns",
                                      "marks",
                                      "blocked_ns",
                                      "preempted_ns",
                                      "holder_thread_id",
                                      NULL};

static void put_row(const struct entry *entry, struct table_stream *stream)
{
    const struct explanation *explanation = &entry->explanation;
    const struct cause *cause = explanation_main_cause(explanation);
    const struct call_path *other =
        explanation->bystanders->len
            ? g_array_index(explanation->bystanders, struct bystander, 0).path
            : NULL;
    g_autofree char *stack = join_all(names_of_stack(entry));
    g_autofree char *cause_path = join_all(names_of_path(entry, NULL, cause->path));
    g_autofree char *other_path = other ? join_all(names_of_path(entry, NULL, other)) : NULL;
    call_report_put(stream, entry->input, &entry->slow->timed.call);
    table_put_integer(stream, entry->slow->timed.net_ns);
    table_put_integer(stream, entry->slow->timed.overhead_ns);
    table_put_text(stream, stack);
    table_put_integer(stream, entry->baseline->median_id);
    table_put_integer(stream, entry->baseline->median_ns);
    table_put_text(stream, cause_path);
    table_put_integer(stream, entry->is_compared ? cause_extra_ns(cause) : UNKNOWN);
    table_put_integer(stream, other ? other->thread : UNKNOWN);
    table_put_text(stream, other_path);
    table_put_integer(stream, other ? other->total_ns : UNKNOWN);
    const struct circumstances *found = &explanation->circumstances;
    table_put_text(stream, found->marks);
    table_put_integer(stream, found->has_states ? found->state_ns[TRACE_STATE_BLOCKED] : UNKNOWN);
    table_put_integer(stream, found->has_states ? found->state_ns[TRACE_STATE_PREEMPTED] : UNKNOWN);
    table_put_integer(stream, explanation->holder ? explanation->holder : UNKNOWN);
}

static void print_title(const struct entry *entry, guint rank)
{
    const struct timed_call *timed = &entry->slow->timed;
    const struct call *call = &timed->call;
    const struct catalog *catalog = entry->input->catalog;
    g_autofree char *thread = call_report_thread(catalog, call->thread_id);
    g_autoptr(GString) title =
        g_string_new(show_time(entry, "", timed->net_ns, timed->overhead_ns).text);
    const struct baseline *baseline = entry->baseline;
    bool has_ratio =
        baseline->median_ns > correction_margin_ns(entry->correction, baseline->median_overhead_ns);
    double times = has_ratio ? (double)timed->net_ns / (double)baseline->median_ns : 0;
    if (times >= 10)
        g_string_append_printf(title, ", %s times the median", text_count((int64_t)times).text);
    else if (times >= 1.1)
        g_string_append_printf(title, ", %.1f times the median", times);
    if (call->ended == ENDED_UNWOUND || call->ended == ENDED_UNFINISHED)
        g_string_append_printf(title, ", %s", ended_name((enum ended)call->ended));
    terminal_say(STYLE_BOLD, "%u. %s, at %s in %s", rank, title->str,
                 call_report_moment(catalog, call->thread_id, call->start_ns).text, thread);
    g_autofree char *stack = join_ends(names_of_stack(entry), STACK_HEAD, STACK_TAIL);
    terminal_say(STYLE_PLAIN, "   %s", stack);
    /* Or else the other threads would seem to have run for longer than the call lasted. */
    if (call->gap_ns > call_busy_ns(call) / 10)
        terminal_say(STYLE_DIM, "   and %s of the tracer's pauses, which are not counted",
                     text_duration(call->gap_ns).text);
}

static void print_states(const struct circumstances *found)
{
    static const enum trace_state order[] = {TRACE_STATE_BLOCKED, TRACE_STATE_PREEMPTED,
                                             TRACE_STATE_RUNNING, TRACE_STATE_UNKNOWN};
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (found->state_ns[order[i]] > 0)
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : "", state_name(order[i]),
                                   text_duration(found->state_ns[order[i]]).text);
    if (line->len)
        terminal_say(STYLE_PLAIN, "   %s", line->str);
}

static void print_circumstances(const struct entry *entry)
{
    const struct explanation *explanation = &entry->explanation;
    const struct circumstances *found = &explanation->circumstances;
    if (found->marks)
        terminal_say(STYLE_PLAIN, "   with %s", found->marks);
    print_states(found);
    if (!explanation->holder)
        return;
    g_autofree char *thread = call_report_thread(entry->input->catalog, explanation->holder);
    terminal_say(STYLE_PLAIN, "   waited %s in %s for %s", text_duration(found->wait_ns).text,
                 trace_input_function(entry->input, found->wait_function)->name, thread);
    const struct bystander *first = &g_array_index(explanation->bystanders, struct bystander, 0);
    if (explanation->bystanders->len == 0 || !first->is_holder)
        return;
    g_autofree char *where =
        join_ends(names_of_path(entry, NULL, first->path), STACK_HEAD, PATH_TAIL);
    terminal_say(STYLE_PLAIN, "   which held the lock, and was in %s", where);
}

static void append_cell(GString *line, const char *cell)
{
    enum {
        CELL_WIDTH = 11
    };
    g_string_append_printf(line, "%*s%s", (int)(CELL_WIDTH - MIN(text_width(cell), CELL_WIDTH - 1)),
                           "", cell);
}

static void append_time(const struct entry *entry, GString *line, int64_t net_ns,
                        int64_t overhead_ns)
{
    const char *sign = net_ns < 0 ? "-" : entry->is_compared ? "+" : "";
    if (entry->is_compared && net_ns == 0)
        append_cell(line, "0");
    else
        append_cell(line, show_time(entry, sign, ABS(net_ns), ABS(overhead_ns)).text);
}

static void print_line(GString *line, enum style style, const char *last_cell)
{
    size_t width = terminal_width();
    g_autofree char *inert = text_inert(last_cell);
    g_autofree char *text =
        text_shortened(inert, MAX(width - MIN(width, text_width(line->str) + 2), LEAST_TEXT_WIDTH));
    g_string_append_printf(line, "  %s", text);
    terminal_put(style, line->str);
    putchar('\n');
    g_string_assign(line, " ");
}

static void print_causes(const struct entry *entry)
{
    static const char *const compared[] = {"extra", "extra self", "calls", "in median", NULL};
    static const char *const alone[] = {"total", "self", "calls", NULL};
    g_autoptr(GString) line = g_string_new(" ");
    for (const char *const *heading = entry->is_compared ? compared : alone; *heading; heading++)
        append_cell(line, *heading);
    print_line(line, STYLE_DIM, "where");

    for (guint i = 0; i < entry->explanation.causes->len; i++) {
        const struct cause *cause = &g_array_index(entry->explanation.causes, struct cause, i);
        const struct call_path *usual = cause->usual ? cause->usual : &(struct call_path){0};
        append_time(entry, line, cause_extra_ns(cause),
                    cause->path->total_overhead_ns - usual->total_overhead_ns);
        append_time(entry, line, cause_own_extra_ns(cause),
                    cause->path->overhead_ns - usual->overhead_ns);
        append_cell(line, text_count(cause->path->calls).text);
        if (entry->is_compared)
            append_cell(line, text_count(usual->calls).text);
        g_string_append_printf(line, "%*s", 2 * (int)cause->level, "");
        g_autofree char *where =
            join_ends(names_of_path(entry, cause->above, cause->path), PATH_HEAD, PATH_TAIL);
        print_line(line, STYLE_PLAIN, where);
    }
}

static void print_bystanders(const struct entry *entry)
{
    const GArray *bystanders = entry->explanation.bystanders;
    guint first = bystanders->len > 0 && g_array_index(bystanders, struct bystander, 0).is_holder;
    if (bystanders->len > first)
        terminal_say(STYLE_DIM, "   meanwhile");
    g_autoptr(GString) line = g_string_new(" ");
    size_t unshown = 0;
    for (guint i = first; i < bystanders->len; i++) {
        const struct bystander *other = &g_array_index(bystanders, struct bystander, i);
        if (i >= SHOWN_BYSTANDERS) {
            unshown += other->threads;
            continue;
        }
        g_autofree char *thread = call_report_thread(entry->input->catalog, other->path->thread);
        g_autofree char *where =
            join_ends(names_of_path(entry, NULL, other->path), PATH_HEAD, PATH_TAIL);
        g_autofree char *text = other->threads > 1 ? g_strdup_printf("%s and %zu more: %s", thread,
                                                                     other->threads - 1, where)
                                                   : g_strdup_printf("%s: %s", thread, where);
        append_cell(line, text_duration(other->path->total_ns).text);
        print_line(line, STYLE_PLAIN, text);
    }
    if (unshown > 0)
        terminal_say(STYLE_DIM, "   other threads, not shown: %zu", unshown);
}

static void print_baseline(const struct entry *entry)
{
    const struct baseline *baseline = entry->baseline;
    const char *signature = trace_input_function(entry->input, baseline->function_id)->signature;
    if (baseline->calls == 1)
        terminal_say(STYLE_PLAIN, "%s: 1 call", signature);
    else if (baseline->median_ns != UNKNOWN)
        terminal_say(STYLE_PLAIN, "%s: %s calls, median %s", signature,
                     text_count(baseline->calls).text,
                     show_time(entry, "", baseline->median_ns, baseline->median_overhead_ns).text);
    else
        terminal_say(STYLE_PLAIN, "%s", signature);
}

static void find_baseline(struct baseline *baseline, const struct trace_input *input,
                          const struct slow_call *slow, GError **error)
{
    *baseline =
        (struct baseline){slow->timed.call.function_id, (int64_t)slow->calls, slow->median.net_ns,
                          slow->median.overhead_ns,     slow->median.call.id, NULL};
    if (!input->is_kept_calls)
        return;
    g_autoptr(sqlite3_stmt) stored = query_named(input->database, calls_sql, "median", error);
    query_bind_integer(stored, ":function", baseline->function_id);
    bool is_stored = query_next(stored, error);
    baseline->median_id = UNKNOWN;
    baseline->median_ns = is_stored ? query_integer(stored, 0) : UNKNOWN;
    baseline->calls = is_stored ? query_integer(stored, 1) : UNKNOWN;
}

static void free_baseline(void *baseline)
{
    g_clear_pointer(&((struct baseline *)baseline)->paths, g_array_unref);
    g_free(baseline);
}

static bool explain(struct entry *entry, struct baseline *baseline, GError **error)
{
    const struct slow_call *slow = entry->slow;
    entry->baseline = baseline;
    entry->is_compared = baseline->median_id != UNKNOWN && slow->timed.net_ns > baseline->median_ns;
    if (entry->is_compared && !baseline->paths)
        baseline->paths =
            call_paths_within(entry->input, entry->correction, &slow->median.call, error);
    return !*error &&
           explanation_find(&entry->explanation, entry->input, entry->correction, &slow->timed.call,
                            entry->is_compared ? baseline->paths : NULL, error);
}

bool slow_report_print(const struct trace_input *input, const struct correction *correction,
                       const GArray *calls, enum table_format format, GError **error)
{
    g_autoptr(GHashTable) baselines =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_baseline);
    struct table_stream *stream =
        !*error && format != TABLE_TEXT ? table_begin(format, columns) : NULL;
    int64_t function_id = 0;
    bool has_unresolved = false;
    for (guint i = 0; i < calls->len && !*error && !ferror(stdout); i++) {
        struct entry entry = {.input = input,
                              .correction = correction,
                              .has_unresolved = &has_unresolved,
                              .slow = &g_array_index(calls, struct slow_call, i)};
        struct baseline *baseline =
            g_hash_table_lookup(baselines, &entry.slow->timed.call.function_id);
        if (!baseline) {
            baseline = g_new(struct baseline, 1);
            find_baseline(baseline, input, entry.slow, error);
            g_hash_table_insert(baselines, &baseline->function_id, baseline);
        }
        if (explain(&entry, baseline, error) && stream) {
            put_row(&entry, stream);
        } else if (!*error) {
            if (baseline->function_id != function_id) {
                fputs(i ? "\n" : "", stdout);
                print_baseline(&entry);
            }
            function_id = baseline->function_id;
            putchar('\n');
            print_title(&entry, i + 1);
            print_circumstances(&entry);
            print_causes(&entry);
            print_bystanders(&entry);
        }
        explanation_clear(&entry.explanation);
    }
    if (has_unresolved)
        terminal_say(STYLE_DIM, CORRECTION_MARK_EXPLAINED);
    if (stream)
        table_end(stream, !*error);
    return !*error;
}
