/* Matches the begins and ends of a thread's probes, by the rules for calls. */
#include "analyzer/probes/probe_sums.h"

#include "analyzer/probes/stretch.h"

#include <string.h>

/* A name here is the catalog's, so equal ones share an address. */
struct counter {
    const char *name;
    uint64_t value; /* wraps as the program's own sum would */
};

struct probe {
    const char *name;
    int64_t count, total_ns, min_ns, max_ns;
    uint32_t open;        /* how often, right now */
    GHashTable *counters; /* struct counter by name, or NULL */
};

struct open_probe {
    struct probe *probe;
    struct stretch stretch;
    guint first_reading, readings;
};

struct probe_sums {
    struct catalog *catalog;
    struct spans *spans;
    uint32_t thread;
    GHashTable *probes;   /* by name */
    struct probe *latest; /* that began; or NULL */
    /* Takes the counts made while none is open, and stands for each whose begin was missed. */
    struct probe outside;
    bool lacks_begins; /* more may be open, beneath those that are known */
    GArray *open;
    /* struct counter: those of each open probe's begin, and then those for the next note. */
    GArray *readings;
};

static void free_probe(void *probe)
{
    g_clear_pointer(&((struct probe *)probe)->counters, g_hash_table_unref);
    g_free(probe);
}

struct probe_sums *probe_sums_new(struct catalog *catalog, struct spans *spans, uint32_t thread)
{
    struct probe_sums *sums = g_new(struct probe_sums, 1);
    *sums = (struct probe_sums){
        .catalog = catalog,
        .spans = spans,
        .thread = thread,
        .probes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_probe),
        .open = g_array_new(false, false, sizeof(struct open_probe)),
        .readings = g_array_new(false, false, sizeof(struct counter)),
    };
    return sums;
}

static struct open_probe *innermost(const struct probe_sums *sums)
{
    return sums->open->len ? &g_array_index(sums->open, struct open_probe, sums->open->len - 1)
                           : NULL;
}

static guint first_new_reading(const struct probe_sums *sums)
{
    const struct open_probe *open = innermost(sums);
    return open ? open->first_reading + open->readings : 0;
}

/* NULL if none of that name has begun. */
static struct probe *find_probe(const struct probe_sums *sums, struct probe *likely,
                                const char *name)
{
    if (likely && likely->name && strcmp(likely->name, name) == 0)
        return likely;
    return g_hash_table_lookup(sums->probes, name);
}

static void add(struct probe_sums *sums, struct probe *probe, const char *name, uint64_t amount)
{
    if (!probe->counters)
        probe->counters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    struct counter *counter = g_hash_table_lookup(probe->counters, name);
    if (!counter) {
        counter = g_new0(struct counter, 1);
        counter->name = catalog_text(sums->catalog, name);
        g_hash_table_insert(probe->counters, (char *)counter->name, counter);
    }
    counter->value += amount;
}

static void note_anomaly(const struct probe_sums *sums, enum anomaly_kind kind, const char *name,
                         const char *problem, int64_t at_ns)
{
    g_autofree char *detail = g_strdup_printf("the probe '%s' %s", name, problem);
    catalog_note(sums->catalog, kind, sums->thread, 1, at_ns, detail);
}

static void begin(struct probe_sums *sums, const struct stack *stack, const char *name,
                  int64_t at_ns)
{
    guint first = first_new_reading(sums);
    if (sums->open->len >= MOST_OPEN_PROBES) {
        note_anomaly(sums, ANOMALY_UNMATCHED_PROBE, name,
                     "was not counted, as " G_STRINGIFY(MOST_OPEN_PROBES) " were open", at_ns);
        g_array_set_size(sums->readings, first);
        return;
    }
    struct probe *probe = find_probe(sums, sums->latest, name);
    if (!probe) {
        probe = g_new(struct probe, 1);
        *probe = (struct probe){.name = catalog_text(sums->catalog, name), .min_ns = INT64_MAX};
        g_hash_table_insert(sums->probes, (char *)probe->name, probe);
    }
    sums->latest = probe;
    probe->open++;
    g_array_set_size(sums->open, sums->open->len + 1);
    *innermost(sums) =
        (struct open_probe){probe, stretch_begin(stack, at_ns), first, sums->readings->len - first};
}

/* The readings from `first` on were taken at its end. */
static void add_readings(struct probe_sums *sums, const struct open_probe *open, guint first,
                         int64_t at_ns)
{
    const struct counter *all = (const struct counter *)sums->readings->data;
    guint matched = 0;
    for (guint end = first; end < sums->readings->len; end++) {
        for (guint start = open->first_reading; start < open->first_reading + open->readings;
             start++) {
            if (all[start].name == all[end].name && all[start].value <= all[end].value) {
                add(sums, open->probe, all[end].name, all[end].value - all[start].value);
                matched++;
            }
        }
    }
    if (matched < MAX(open->readings, sums->readings->len - first))
        note_anomaly(sums, ANOMALY_UNMEASURED, open->probe->name,
                     "had an interval whose perf events were not read at both ends, and are left "
                     "out",
                     at_ns);
}

static void end_innermost(struct probe_sums *sums, const struct stack *stack, guint first_reading,
                          int64_t at_ns)
{
    const struct open_probe *open = innermost(sums);
    struct probe *probe = open->probe;
    if (probe == &sums->outside) {
        sums->open->len--;
        return;
    }
    int64_t busy_ns = stretch_busy_ns(open->stretch, stack, at_ns);
    probe->count++;
    probe->min_ns = MIN(probe->min_ns, busy_ns);
    probe->max_ns = MAX(probe->max_ns, busy_ns);
    if (--probe->open == 0) {
        add_wrapping(&probe->total_ns, busy_ns);
        add_readings(sums, open, first_reading, at_ns);
    }
    spans_add(sums->spans, &(struct span){probe->name, sums->thread, sums->open->len - 1,
                                          open->stretch.start_ns, at_ns - open->stretch.start_ns});
    sums->open->len--;
}

static void cut_innermost(struct probe_sums *sums, const struct stack *stack, guint first_reading,
                          enum anomaly_kind kind, const char *problem, int64_t at_ns)
{
    if (innermost(sums)->probe != &sums->outside)
        note_anomaly(sums, kind, innermost(sums)->probe->name, problem, at_ns);
    end_innermost(sums, stack, first_reading, at_ns);
}

static void take_missed(struct probe_sums *sums, const struct stack *stack, int64_t count,
                        int64_t at_ns)
{
    sums->lacks_begins |= count == 0;
    for (int64_t left = count ? count : INT64_MIN; left < 0 && sums->open->len; left++)
        cut_innermost(sums, stack, sums->readings->len, ANOMALY_UNFINISHED,
                      "was open when the recording broke off, and counts until then", at_ns);
    struct open_probe open = {.probe = &sums->outside, .first_reading = first_new_reading(sums)};
    g_array_set_size(sums->readings, open.first_reading);
    for (; count > 0 && sums->open->len < MOST_OPEN_PROBES; count--)
        g_array_append_val(sums->open, open);
}

static void end(struct probe_sums *sums, const struct stack *stack, const char *name, int64_t at_ns)
{
    guint first = first_new_reading(sums);
    const struct probe *probe =
        find_probe(sums, sums->open->len ? innermost(sums)->probe : NULL, name);
    if (sums->open->len ? innermost(sums)->probe == &sums->outside : sums->lacks_begins) {
        note_anomaly(sums, ANOMALY_UNMEASURED, name,
                     "began at a time that the trace does not hold, and that interval is left out",
                     at_ns);
        sums->open->len -= sums->open->len > 0;
    } else if (probe && probe->open) {
        while (innermost(sums)->probe != probe)
            cut_innermost(sums, stack, first, ANOMALY_UNMATCHED_PROBE,
                          "was still open when one around it ended, and counts until then", at_ns);
        end_innermost(sums, stack, first, at_ns);
    } else {
        note_anomaly(sums, ANOMALY_UNMATCHED_PROBE, name,
                     "was ended with no begin recorded in that thread; the end is ignored", at_ns);
    }
    sums->readings->len = first_new_reading(sums);
}

void probe_sums_take(struct probe_sums *sums, const struct stack *stack, const struct note *note,
                     int64_t at_ns)
{
    if (note->kind == TRACE_NOTE_PROBE_BEGIN) {
        begin(sums, stack, note->label, at_ns);
    } else if (note->kind == TRACE_NOTE_PROBE_END) {
        end(sums, stack, note->label, at_ns);
    } else if (note->kind == TRACE_NOTE_MISSED) {
        take_missed(sums, stack, note->value, at_ns);
    } else if (note->kind == TRACE_NOTE_COUNT) {
        add(sums, sums->open->len ? innermost(sums)->probe : &sums->outside, note->label,
            (uint64_t)note->value);
    } else {
        struct counter reading = {catalog_text(sums->catalog, note->label), (uint64_t)note->value};
        g_array_append_val(sums->readings, reading);
    }
}

void probe_sums_close(struct probe_sums *sums, const struct stack *stack, int64_t at_ns)
{
    while (sums->open->len)
        cut_innermost(sums, stack, sums->readings->len, ANOMALY_UNFINISHED,
                      "was still open at the end, and counts until then", at_ns);
}

static void store_counters(const struct probe_sums *sums, const struct probe *probe,
                           struct rows *rows)
{
    g_autoptr(GList) counters = probe->counters ? g_hash_table_get_values(probe->counters) : NULL;
    for (const GList *each = counters; each; each = each->next) {
        const struct counter *counter = each->data;
        rows_text(rows, probe->name);
        ROWS_INTEGERS(rows, sums->thread);
        rows_text(rows, counter->name);
        ROWS_INTEGERS(rows, (int64_t)counter->value);
    }
}

void probe_sums_store(const struct probe_sums *sums, struct rows *probes, struct rows *counters)
{
    g_autoptr(GList) all = g_hash_table_get_values(sums->probes);
    for (const GList *each = all; each; each = each->next) {
        const struct probe *probe = each->data;
        rows_text(probes, probe->name);
        ROWS_INTEGERS(probes, sums->thread, probe->count, probe->total_ns, probe->min_ns,
                      probe->max_ns);
        store_counters(sums, probe, counters);
    }
    store_counters(sums, &sums->outside, counters);
}

void probe_sums_free(struct probe_sums *sums)
{
    g_hash_table_unref(sums->probes);
    g_clear_pointer(&sums->outside.counters, g_hash_table_unref);
    g_array_unref(sums->open);
    g_array_unref(sums->readings);
    g_free(sums);
}
