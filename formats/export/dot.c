/* A call graph for Graphviz, pruned to what a person can read. */
#include "formats/export/export.h"
#include "formats/text.h"

#include <inttypes.h>
#include <math.h>

enum {
    SELF_WEIGHT = 10, /* 1% of self time earns a box as 10% of total time does */
    RELAY_SLACK = 50, /* all but this part of a relay's time comes and goes by one edge */
    NAME_COLUMNS = 44,
    TOOLTIP_COLUMNS = 1000, /* Graphviz refuses strings of 16 KB */
};

/* All the calls of one function by another. */
struct edge {
    uint32_t caller, callee;
    int64_t calls, total_ns;
    bool is_drawn;
};

struct box {
    bool is_drawn;
    const struct edge *main_edge; /* the heaviest that leads to it, from another function */
    const struct edge *main_exit; /* the heaviest from it to another function */
    int64_t in_ns;                /* of all edges from other functions */
    uint32_t visitor;             /* the last box from which a search passed it */
};

struct graph {
    struct export *export;
    const struct export_node *nodes;
    struct box *boxes; /* by function id */
    GArray *edges;
    int64_t total_ns;
};

/* A function that only hands one caller's time on to one callee earns no box by its total,
 * if a dashed arrow can stand for it. */
static int64_t rank_of(const struct graph *graph, uint32_t id)
{
    const struct export_node *node = &graph->nodes[id];
    const struct box *box = &graph->boxes[id];
    int64_t slack_ns = node->total_ns / RELAY_SLACK;
    bool is_relay = box->main_edge && box->main_edge->caller != 0 &&
                    box->in_ns - box->main_edge->total_ns <= slack_ns && box->main_exit &&
                    node->total_ns - box->main_exit->total_ns <= slack_ns &&
                    graph->boxes[box->main_exit->callee].main_edge == box->main_exit;
    return MAX(is_relay ? 0 : node->total_ns / SELF_WEIGHT, node->self_ns);
}

static int compare_ranks(const void *one, const void *other, void *graph)
{
    int64_t first = rank_of(graph, *(const uint32_t *)one);
    int64_t second = rank_of(graph, *(const uint32_t *)other);
    return (first < second) - (first > second);
}

static int compare_edges(const void *one, const void *other)
{
    const struct edge *first = one, *second = other;
    if (first->total_ns != second->total_ns)
        return first->total_ns < second->total_ns ? 1 : -1;
    return (first->calls < second->calls) - (first->calls > second->calls);
}

/* The functions that ran, those that are drawn first. */
static GArray *choose_boxes(struct graph *graph)
{
    const struct export *export = graph->export;
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t id = 1; id < export->nodes->len; id++) {
        if (graph->nodes[id].has_run)
            g_array_append_val(ids, id);
        graph->total_ns += graph->nodes[id].self_ns;
    }
    g_array_sort_with_data(ids, compare_ranks, graph);
    for (guint i = 0; i < ids->len && (!export->most_nodes || i < (guint) export->most_nodes); i++)
        graph->boxes[g_array_index(ids, uint32_t, i)].is_drawn = true;
    return ids;
}

static void sum_edges(struct graph *graph)
{
    const GArray *arcs = graph->export->arcs;
    struct edge *last = NULL;
    for (guint i = 0; i < arcs->len; i++) {
        const struct export_arc *arc = &g_array_index(arcs, struct export_arc, i);
        if (!last || last->caller != arc->caller || last->callee != arc->callee) {
            g_array_set_size(graph->edges, graph->edges->len + 1);
            last = &g_array_index(graph->edges, struct edge, graph->edges->len - 1);
            *last = (struct edge){.caller = arc->caller, .callee = arc->callee};
        }
        last->calls += arc->calls;
        last->total_ns += arc->total_ns;
    }
    g_array_sort(graph->edges, compare_edges);

    for (guint i = 0; i < graph->edges->len; i++) {
        const struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        struct box *caller = &graph->boxes[edge->caller], *callee = &graph->boxes[edge->callee];
        if (caller == callee)
            continue;
        if (!callee->main_edge)
            callee->main_edge = edge;
        callee->in_ns += edge->total_ns;
        if (!caller->main_exit)
            caller->main_exit = edge;
    }
}

/* Each box gets its main edge, and the heaviest others come to half as many again.
 * Gives how many edges between boxes that leaves out. */
static int64_t choose_edges(struct graph *graph)
{
    int most_nodes = graph->export->most_nodes;
    int64_t spare = most_nodes ? (most_nodes + 1LL) / 2 : INT64_MAX, left_out = 0;
    for (guint i = 0; i < graph->edges->len; i++) {
        struct edge *edge = &g_array_index(graph->edges, struct edge, i);
        const struct box *callee = &graph->boxes[edge->callee];
        if (!callee->is_drawn || !graph->boxes[edge->caller].is_drawn)
            continue;
        edge->is_drawn = callee->main_edge == edge || edge->caller == edge->callee || spare-- > 0;
        left_out += !edge->is_drawn;
    }
    return left_out;
}

/* Within a quoted string, where Graphviz reads escapes and HTML's entities. */
static void put_escaped(GString *out, const char *text, size_t columns)
{
    g_autofree char *inert = text_inert(text);
    g_autofree char *shown = text_shortened(inert, columns);
    for (const char *at = shown; *at; at++) {
        if (*at == '"' || *at == '\\')
            put(out, "\\");
        put_bytes(out, at, 1);
        if (*at == '&')
            put(out, "amp;");
    }
}

static double share_of(const struct graph *graph, int64_t time_ns)
{
    return graph->total_ns > 0 ? MIN(1, (double)time_ns / (double)graph->total_ns) : 0;
}

static void write_box(const struct graph *graph, uint32_t id)
{
    GString *out = graph->export->out;
    const struct function *function = catalog_function(graph->export->catalog, id);
    const struct export_node *node = &graph->nodes[id];
    const char *name = export_function_name(graph->export, function);
    g_string_append_printf(out, "  f%u [label=\"", id);
    put_escaped(out, name, graph->export->uses_signatures ? TOOLTIP_COLUMNS : NAME_COLUMNS);
    double heat = sqrt(share_of(graph, node->self_ns));
    g_string_append_printf(
        out,
        "\\n%s (%.1f%%), self %.1f%%\\n%s call%s\", fontsize=%.0f, fillcolor=\"0.06 %.2f 1\", "
        "calls=%" PRId64 ", total_ns=%" PRId64 ", self_ns=%" PRId64 ", tooltip=\"",
        text_duration(node->total_ns).text, 100 * share_of(graph, node->total_ns),
        100 * share_of(graph, node->self_ns), text_count(node->calls).text,
        node->calls == 1 ? "" : "s", 11 + 12 * heat, MIN(0.7, 1.2 * heat), node->calls,
        node->total_ns, node->self_ns);
    put_escaped(out, function->signature ? function->signature : name, TOOLTIP_COLUMNS);
    if (function->file) {
        put(out, " at ");
        put_escaped(out, function->file, TOOLTIP_COLUMNS);
        g_string_append_printf(out, ":%u", function->line);
    }
    put(out, "\"];\n");
}

static void write_edge(const struct graph *graph, const struct edge *edge)
{
    GString *out = graph->export->out;
    double share = share_of(graph, edge->total_ns);
    g_string_append_printf(out, "  f%u -> f%u [label=\" %s×", edge->caller, edge->callee,
                           text_count(edge->calls).text);
    if (edge->total_ns > 0)
        g_string_append_printf(out, "\\n %s", text_duration(edge->total_ns).text);
    g_string_append_printf(
        out, "\", penwidth=%.1f, weight=%.0f, calls=%" PRId64 ", total_ns=%" PRId64 "];\n",
        1 + 4 * share, 1 + 20 * share, edge->calls, edge->total_ns);
}

/* A box whose main caller is not drawn hangs from the nearest one above that is. */
static void write_bridge(const struct graph *graph, uint32_t id)
{
    uint32_t at = id, steps = 0;
    do {
        struct box *box = &graph->boxes[at];
        if (!box->main_edge || box->visitor == id)
            return;
        box->visitor = id;
        at = box->main_edge->caller;
        steps++;
    } while (!graph->boxes[at].is_drawn);
    if (steps > 1 && at != id)
        g_string_append_printf(graph->export->out,
                               "  f%u -> f%u [style=dashed, label=\" via %u\"];\n", at, id,
                               steps - 1);
}

static void write_caption(struct export *export)
{
    put(export->out, "  label=\"");
    put_escaped(export->out, export->title, 120);
    for (guint i = 0; i < export->notes->len; i++) {
        put(export->out, "\\l");
        put_escaped(export->out, export->notes->pdata[i], TOOLTIP_COLUMNS);
    }
    put(export->out, "\\l\";\n");
}

static void finish(struct export *export)
{
    g_autofree struct box *boxes = g_new0(struct box, export->nodes->len);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(struct edge));
    struct graph graph = {export, &g_array_index(export->nodes, struct export_node, 0), boxes,
                          edges, 0};
    sum_edges(&graph);
    g_autoptr(GArray) ids = choose_boxes(&graph);
    int64_t edges_left_out = choose_edges(&graph), drawn = 0, drawn_ns = 0;

    put(export->out, "digraph calls {\n"
                     "  graph [fontname=Helvetica, labelloc=t, labeljust=l, ranksep=0.3];\n"
                     "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\"];\n"
                     "  edge [fontname=Helvetica, fontsize=10, color=gray40];\n");
    for (; drawn < ids->len && boxes[g_array_index(ids, uint32_t, drawn)].is_drawn; drawn++) {
        uint32_t id = g_array_index(ids, uint32_t, drawn);
        write_box(&graph, id);
        write_bridge(&graph, id);
        drawn_ns += graph.nodes[id].self_ns;
        export_drain(export);
    }
    for (guint i = 0; i < edges->len; i++) {
        if (g_array_index(edges, struct edge, i).is_drawn)
            write_edge(&graph, &g_array_index(edges, struct edge, i));
        export_drain(export);
    }
    if (drawn < ids->len)
        export_note(export,
                    "The graph shows %s of %s functions, with %.0f%% of the self time; --nodes N "
                    "changes that. Dashed arrows pass through others.",
                    text_count(drawn).text, text_count(ids->len).text,
                    100 * share_of(&graph, drawn_ns));
    if (edges_left_out > 0)
        export_note(export, "Light arrows between the boxes that are left out: %s.",
                    text_count(edges_left_out).text);
    write_caption(export);
    put(export->out, "}\n");
}

const struct export_format dot_format = {
    .name = "dot",
    .input = EXPORT_GRAPH,
    .finish = finish,
};
