/* Adds paths within the caps, and stores them when their part ends. */
#include "analyzer/suites/part_paths.h"

void part_paths_init(struct part_paths *paths)
{
    key_table_init(&paths->nodes);
    key_table_init(&paths->functions);
    paths->taken_nodes = g_ptr_array_new();
    paths->folded_functions = g_ptr_array_new();
}

void part_paths_clear(struct part_paths *paths)
{
    key_table_clear(&paths->nodes);
    key_table_clear(&paths->functions);
    g_ptr_array_unref(paths->taken_nodes);
    g_ptr_array_unref(paths->folded_functions);
}

void part_paths_place(struct part_paths *paths, struct part_path_table *table,
                      struct part_call *call, uint32_t function, bool folds)
{
    const struct caps *caps = &table->caps;
    struct part_node *above = call->node;
    call->function = key_table_find(&paths->functions, function);
    if (!call->function)
        call->function = key_table_add(&paths->functions, function, sizeof *call->function);
    bool is_past_cap = above->depth > 0 && ((caps->depth && above->depth >= caps->depth) ||
                                            (caps->nodes && table->nodes_made >= caps->nodes));
    call->is_folded |= is_past_cap || folds;
    if (call->is_folded) {
        if (!call->function->above_folded) {
            call->function->above_folded = above;
            g_ptr_array_add(paths->folded_functions, call->function);
        }
        return;
    }
    uint64_t key = key_of_pair(above->serial, function);
    struct part_node *node = key_table_find(&paths->nodes, key);
    if (!node) {
        node = key_table_add(&paths->nodes, key, sizeof *node);
        *node = (struct part_node){.key = key,
                                   .serial = paths->nodes.things->len,
                                   .depth = above->depth + 1,
                                   .parent = above,
                                   .function = call->function};
    }
    g_ptr_array_add(paths->taken_nodes, node);
    node->number = paths->taken_nodes->len;
    table->nodes_made++;
    call->node = node;
}

/* SQLite gives the rows their ids, one after another, faster than it would take them. */
void part_paths_store(struct part_paths *paths, struct part_path_table *table, uint32_t part)
{
    int64_t base = table->rows_stored;
    table->rows_stored += paths->taken_nodes->len + paths->folded_functions->len;
    for (guint i = 0; i < paths->taken_nodes->len; i++) {
        const struct part_node *node = paths->taken_nodes->pdata[i];
        uint32_t parent = node->parent->number;
        ROWS_INTEGERS(table->rows, UNKNOWN, part, parent ? base + parent : UNKNOWN,
                      (uint32_t)node->key, node->tally.calls, node->tally.total_ns,
                      node->tally.outermost_ns);
    }
    for (guint i = 0; i < paths->folded_functions->len; i++) {
        struct part_function *function = paths->folded_functions->pdata[i];
        uint32_t above = function->above_folded->number;
        ROWS_INTEGERS(table->rows, UNKNOWN, part, above ? base + above : UNKNOWN,
                      (int64_t)function->id, function->folded.calls, UNKNOWN,
                      function->folded.outermost_ns);
        *function = (struct part_function){.id = function->id};
    }
    for (guint i = 0; i < paths->taken_nodes->len; i++) {
        struct part_node *node = paths->taken_nodes->pdata[i];
        node->number = 0;
        node->tally = (struct part_tally){0};
    }
    g_ptr_array_set_size(paths->taken_nodes, 0);
    g_ptr_array_set_size(paths->folded_functions, 0);
}
