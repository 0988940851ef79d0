/* Callgrind's profile: each function's self time, and its calls by source line. */
#include "config.h"
#include "formats/export/export.h"
#include "formats/export/numbering.h"

#include <inttypes.h>

#define UNKNOWN_NAME "???"

struct callgrind {
    struct export *export;
    struct numbering objects, files, functions;
};

/* A name is spelled out once, after its number. */
static void write_name(GString *out, const char *key, struct numbering *names, const char *name)
{
    guint known = names->things->len;
    name = name && name[strspn(name, " ")] ? name : UNKNOWN_NAME;
    uint32_t number = numbering_text(names, name);
    g_string_append_printf(out, number == known ? "%s=(%u) " : "%s=(%u)", key, number + 1);
    if (number == known)
        put_inert(out, name);
    put(out, "\n");
}

static void write_function(struct callgrind *callgrind, const struct function *function,
                           bool is_callee)
{
    struct export *export = callgrind->export;
    uint32_t module = function->place.module;
    write_name(export->out, is_callee ? "cob" : "ob", &callgrind->objects,
               module ? catalog_module(export->catalog, module)->path : NULL);
    write_name(export->out, is_callee ? "cfi" : "fl", &callgrind->files, function->file);
    write_name(export->out, is_callee ? "cfn" : "fn", &callgrind->functions,
               export_function_name(export, function));
}

static void write_arc(struct callgrind *callgrind, const struct function *caller,
                      const struct export_arc *arc)
{
    GString *out = callgrind->export->out;
    const struct function *callee = catalog_function(callgrind->export->catalog, arc->callee);
    const char *file = arc->caller ? arc->file : NULL;
    bool is_elsewhere = file && g_strcmp0(file, caller->file) != 0;
    if (is_elsewhere)
        write_name(out, "fi", &callgrind->files, file);
    write_function(callgrind, callee, true);
    /* A frame that was open when recording began has no call in the database, but readers
     * would take the cost after "calls=0" for the caller's own. */
    g_string_append_printf(out, "calls=%" PRId64 " %u\n%u %" PRId64 "\n", MAX(arc->calls, 1),
                           callee->line, file ? arc->line : 0, arc->total_ns);
    if (is_elsewhere)
        write_name(out, "fe", &callgrind->files, caller->file);
    export_drain(callgrind->export);
}

static bool has_recursion(const struct export *export)
{
    g_autofree int64_t *incoming_ns = g_new0(int64_t, export->nodes->len);
    for (guint i = 0; i < export->arcs->len; i++) {
        const struct export_arc *arc = &g_array_index(export->arcs, struct export_arc, i);
        incoming_ns[arc->callee] += arc->total_ns;
        if (incoming_ns[arc->callee] >
            g_array_index(export->nodes, struct export_node, arc->callee).total_ns)
            return true;
    }
    return false;
}

static void write_head(struct export *export)
{
    GString *out = export->out;
    put(out, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: ");
    put_inert(out, export->title);
    for (guint i = 0; i < export->notes->len; i++) {
        put(out, "\ndesc: Note: ");
        put_inert(out, export->notes->pdata[i]);
    }
    put(out, "\npositions: line\nevent: ns : Wall-clock nanoseconds\nevents: ns\n");
}

static void finish(struct export *export)
{
    /* It calls each thread's first function, so that every call is some function's. */
    static const struct function threads = {.name = "[threads]"};
    struct callgrind callgrind = {export, numbering_of_texts(), numbering_of_texts(),
                                  numbering_of_texts()};
    /* Readers tell functions apart by name, and would take overloads for recursion. */
    export->uses_signatures = true;
    if (has_recursion(export))
        export_note(export, "Readers add up a function's call sites, so they overstate the "
                            "inclusive time of the recursive ones; pprof does not.");
    write_head(export);

    const struct export_arc *arcs = &g_array_index(export->arcs, struct export_arc, 0);
    int64_t total_ns = 0;
    for (guint id = 0, next_arc = 0; id < export->nodes->len; id++) {
        const struct export_node *node = &g_array_index(export->nodes, struct export_node, id);
        const struct function *function = id ? catalog_function(export->catalog, id) : &threads;
        if (id && !node->has_run)
            continue;
        put(export->out, "\n");
        write_function(&callgrind, function, false);
        g_string_append_printf(export->out, "%u %" PRId64 "\n", function->line, node->self_ns);
        total_ns += node->self_ns;
        for (; next_arc < export->arcs->len && arcs[next_arc].caller == id; next_arc++)
            write_arc(&callgrind, function, &arcs[next_arc]);
        export_drain(export);
    }
    g_string_append_printf(export->out, "\ntotals: %" PRId64 "\n", total_ns);
    numbering_clear(&callgrind.objects);
    numbering_clear(&callgrind.files);
    numbering_clear(&callgrind.functions);
}

const struct export_format callgrind_format = {
    .name = "callgrind",
    .input = EXPORT_GRAPH,
    .finish = finish,
};
