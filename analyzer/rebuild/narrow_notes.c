/* Decides which notes pass a narrowing. A probe passes or not as a whole, by where it began. */
#include "analyzer/rebuild/narrow_notes.h"

struct open_probe {
    const char *name; /* the catalog's, or NULL if its begin was missed */
    bool passes;
};

static void pass(struct sink *inner, struct stack *passed, struct note note, int64_t at_ns)
{
    if (inner && inner->type->note)
        inner->type->note(inner, passed, &note, at_ns);
}

static bool probe_passes(struct narrow_notes *notes, struct note note, bool is_under)
{
    GArray *probes = notes->probes;
    if (note.kind == TRACE_NOTE_PROBE_BEGIN) {
        if (probes->len < MOST_OPEN_PROBES)
            g_array_append_vals(probes, &(struct open_probe){note.label, is_under}, 1);
        return is_under;
    }
    for (guint place = probes->len; place-- > 0;) {
        struct open_probe open = g_array_index(probes, struct open_probe, place);
        if (open.name == note.label || (!open.name && place == probes->len - 1)) {
            g_array_set_size(probes, place);
            return open.passes;
        }
    }
    return is_under;
}

static struct note missed(int64_t count)
{
    return (struct note){TRACE_NOTE_MISSED, TRACE_MISSED_LABEL, count};
}

/* Returns how many of them pass, with the same sign. */
static int64_t take_missed(struct narrow_notes *notes, int64_t count, bool is_under)
{
    GArray *probes = notes->probes;
    int64_t passing = 0;
    notes->lacks_begins |= count == 0;
    for (int64_t left = count ? count : INT64_MIN; left < 0 && probes->len; left++)
        passing -= g_array_index(probes, struct open_probe, --probes->len).passes;
    for (; count > 0 && probes->len < MOST_OPEN_PROBES; count--, passing += is_under)
        g_array_append_vals(probes, &(struct open_probe){NULL, is_under}, 1);
    return passing;
}

void narrow_notes_take(struct narrow_notes *notes, struct catalog *catalog, struct note note,
                       bool is_under, struct sink *inner, struct stack *passed, int64_t at_ns)
{
    if (note.kind == TRACE_NOTE_STATE)
        notes->state = (enum trace_state)note.value;
    if (note.kind != TRACE_NOTE_READING && note.kind != TRACE_NOTE_PROBE_BEGIN &&
        note.kind != TRACE_NOTE_PROBE_END && note.kind != TRACE_NOTE_MISSED) {
        if (is_under || note.kind == TRACE_NOTE_STATE || note.kind == TRACE_NOTE_UNMEASURED)
            pass(inner, passed, note, at_ns);
        return;
    }
    if (!notes->probes) {
        notes->probes = g_array_new(false, false, sizeof(struct open_probe));
        notes->readings = g_array_new(false, false, sizeof(struct note));
    }
    if (note.kind == TRACE_NOTE_MISSED) {
        int64_t passing = take_missed(notes, note.value, is_under);
        if (passing != 0 || note.value == 0)
            pass(inner, passed, missed(note.value ? passing : 0), at_ns);
        return;
    }
    note.label = catalog_text(catalog, note.label);
    g_array_append_val(notes->readings, note);
    if (note.kind == TRACE_NOTE_READING)
        return;
    bool passes = probe_passes(notes, note, is_under);
    for (guint i = 0; passes && i < notes->readings->len; i++)
        pass(inner, passed, g_array_index(notes->readings, struct note, i), at_ns);
    g_array_set_size(notes->readings, 0);
}

void narrow_notes_restate(const struct narrow_notes *notes, struct sink *inner,
                          struct stack *passed, int64_t at_ns)
{
    if (notes->state != TRACE_STATE_NONE)
        pass(inner, passed, (struct note){.kind = TRACE_NOTE_STATE, .value = notes->state}, at_ns);
    if (notes->lacks_begins)
        pass(inner, passed, missed(0), at_ns);
    for (guint i = 0; notes->probes && i < notes->probes->len; i++) {
        struct open_probe open = g_array_index(notes->probes, struct open_probe, i);
        if (open.passes)
            pass(inner, passed,
                 open.name ? (struct note){TRACE_NOTE_PROBE_BEGIN, open.name, 0} : missed(1),
                 at_ns);
    }
}

void narrow_notes_clear(struct narrow_notes *notes)
{
    g_clear_pointer(&notes->probes, g_array_unref);
    g_clear_pointer(&notes->readings, g_array_unref);
}
