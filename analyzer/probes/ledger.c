/* Sorts notes by kind. A thread's stack stands still while it is off the CPU, so each such stretch
 * goes whole to the top frame, and calls themselves cost nothing here. */
#include "analyzer/probes/ledger.h"

#include "analyzer/probes/probe_sums.h"
#include "analyzer/probes/probes.sql.h"
#include "analyzer/probes/row_spool.h"
#include "analyzer/probes/stretch.h"

enum {
    MARK_LABEL_COLUMN = 2,
    STATE_NAME_COLUMN = 3
};

struct account {
    struct probe_sums *probes; /* or NULL */
    enum trace_state state;
    struct stretch stretch; /* in that state */
    bool has_states;
    int64_t state_ns[TRACE_STATES]; /* by the wall clock */
};

struct ledger {
    struct sink sink;
    struct catalog *catalog;
    GArray *accounts;   /* by thread */
    GArray *off_cpu_ns; /* by function */
    struct row_spool marks, states;
    struct spans spans;
};

/* The array grows with zeros. */
#define ELEMENT(array, type, id) \
    (&g_array_index((id) < (array)->len ? (array) : g_array_set_size(array, (id) + 1), type, id))

static void end_stretch(struct ledger *ledger, const struct account *account,
                        const struct stack *stack, int64_t at_ns)
{
    struct stretch stretch = account->stretch;
    if (account->state == TRACE_STATE_NONE || at_ns == stretch.start_ns)
        return;
    if (account->state == TRACE_STATE_UNKNOWN)
        catalog_note(ledger->catalog, ANOMALY_UNMEASURED, stack->thread->id, 1, stretch.start_ns,
                     "stretches are missing from thread_states. If a thread switched too often "
                     "between two calls, off_cpu_ns is right all the same; if its process was "
                     "killed or still runs, the time after its last call counts as off the CPU");
    else if (account->state != TRACE_STATE_WORKED)
        row_spool_add(&ledger->states,
                      (int64_t[]){stack->thread->id, stretch.start_ns, at_ns - stretch.start_ns},
                      false, state_name(account->state));
    if (state_is_on_cpu(account->state) || stack->top == stack->bottom)
        return;
    uint32_t function = catalog_site(ledger->catalog, stack->top->site)->function;
    *ELEMENT(ledger->off_cpu_ns, int64_t, function) += stretch_busy_ns(stretch, stack, at_ns);
}

static void change_state(struct ledger *ledger, struct account *account, const struct stack *stack,
                         enum trace_state state, int64_t at_ns)
{
    if (state == account->state)
        return;
    end_stretch(ledger, account, stack, at_ns);
    account->state_ns[state_is_on_cpu(account->state) ? TRACE_STATE_RUNNING : account->state] +=
        at_ns - account->stretch.start_ns;
    account->state = state;
    account->stretch = stretch_begin(stack, at_ns);
    account->has_states = true;
}

static void note(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns)
{
    struct ledger *ledger = (struct ledger *)sink;
    uint32_t thread = stack->thread->id;
    struct account *account = ELEMENT(ledger->accounts, struct account, thread);
    if (note->kind == TRACE_NOTE_STATE) {
        change_state(ledger, account, stack, (enum trace_state)note->value, at_ns);
    } else if (note->kind == TRACE_NOTE_MARK || note->kind == TRACE_NOTE_VALUE) {
        row_spool_add(&ledger->marks, (int64_t[]){thread, at_ns, note->value},
                      note->kind == TRACE_NOTE_MARK, note->label);
    } else if (note->kind == TRACE_NOTE_UNMEASURED) {
        catalog_note(ledger->catalog, ANOMALY_UNMEASURED, thread, 1, at_ns, note->label);
    } else {
        if (!account->probes)
            account->probes = probe_sums_new(ledger->catalog, &ledger->spans, thread);
        probe_sums_take(account->probes, stack, note, at_ns);
    }
}

static void closing(struct sink *sink, struct stack *stack, enum ended ended G_GNUC_UNUSED,
                    int64_t at_ns)
{
    struct ledger *ledger = (struct ledger *)sink;
    if (stack->thread->id >= ledger->accounts->len)
        return;
    struct account *account = ELEMENT(ledger->accounts, struct account, stack->thread->id);
    change_state(ledger, account, stack, TRACE_STATE_NONE, at_ns);
    if (account->probes)
        probe_sums_close(account->probes, stack, at_ns);
}

struct ledger *ledger_new(struct catalog *catalog, size_t most_spans)
{
    static const struct sink_type type = {.note = note, .closing = closing};
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){
        .sink = {&type},
        .catalog = catalog,
        .accounts = g_array_new(false, true, sizeof(struct account)),
        .off_cpu_ns = g_array_new(false, true, sizeof(int64_t)),
    };
    spans_init(&ledger->spans, most_spans);
    return ledger;
}

struct sink *ledger_sink(struct ledger *ledger)
{
    return &ledger->sink;
}

static void store_threads(struct ledger *ledger, sqlite3 *database, GError **error)
{
    struct rows *probes = rows_begin(database, "probes", error);
    struct rows *counters = rows_begin(database, "probe_counters", error);
    struct rows *totals = rows_begin(database, "thread_state_totals", error);
    for (uint32_t id = 1; id < ledger->accounts->len; id++) {
        const struct account *account = ELEMENT(ledger->accounts, struct account, id);
        if (account->probes)
            probe_sums_store(account->probes, probes, counters);
        if (account->has_states)
            ROWS_INTEGERS(totals, id, account->state_ns[TRACE_STATE_RUNNING],
                          account->state_ns[TRACE_STATE_BLOCKED],
                          account->state_ns[TRACE_STATE_PREEMPTED]);
    }
    rows_end(probes);
    rows_end(counters);
    rows_end(totals);
}

static void store_off_cpu(struct ledger *ledger, sqlite3 *database, GError **error)
{
    query_execute_named(database, probes_sql, "mark measured", error);
    g_autoptr(sqlite3_stmt) update = query_named(database, probes_sql, "set off cpu", error);
    for (uint32_t id = 1; id < ledger->off_cpu_ns->len; id++) {
        int64_t off_cpu_ns = g_array_index(ledger->off_cpu_ns, int64_t, id);
        if (off_cpu_ns == 0)
            continue;
        query_bind_integer(update, ":function", id);
        query_bind_integer(update, ":ns", off_cpu_ns);
        query_next(update, error);
    }
}

bool ledger_store(struct ledger *ledger, sqlite3 *database, GError **error)
{
    if (ledger->accounts->len == 0)
        return !*error;
    row_spool_store(&ledger->marks, database, "marks", MARK_LABEL_COLUMN, error);
    row_spool_store(&ledger->states, database, "thread_states", STATE_NAME_COLUMN, error);
    spans_store(&ledger->spans, ledger->catalog, database, error);
    store_threads(ledger, database, error);
    store_off_cpu(ledger, database, error);
    return !*error;
}

void ledger_free(struct ledger *ledger)
{
    for (uint32_t id = 1; id < ledger->accounts->len; id++)
        g_clear_pointer(&g_array_index(ledger->accounts, struct account, id).probes,
                        probe_sums_free);
    g_array_unref(ledger->accounts);
    g_array_unref(ledger->off_cpu_ns);
    row_spool_clear(&ledger->marks);
    row_spool_clear(&ledger->states);
    spans_clear(&ledger->spans);
    g_free(ledger);
}
