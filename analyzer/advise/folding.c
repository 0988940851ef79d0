/* Takes out one function after another, each time the one with the least work in a call. */
#include "analyzer/advise/folding.h"

/* The least called functions stay however tiny, while their hooks add this little. */
#define COLD_SHARE 0.02
#define COLD_NS 100e3
#define COLD_CALLS 100
/* A function goes if its work in a call is less than so many pairs of hooks. */
#define LEAST_HOOKS 4
/* While all hooks add more than this share to the run, the bar is higher. */
#define ALLOWED_SHARE 0.12
#define LEAST_HOOKS_WHILE_OVER 50

struct load {
    double work_ns; /* its own, and what it was handed */
    uint32_t first_node;
    bool is_gone;
};

struct node {
    double work_ns;
    uint32_t next; /* of the same function */
};

static double work_of(int64_t self_ns, int64_t calls)
{
    return MAX((double)self_ns, (double)calls * FOLDING_LEAST_WORK_NS);
}

static void fold(const struct paths *paths, struct load *loads, struct node *nodes,
                 uint32_t function)
{
    loads[function].is_gone = true;
    for (uint32_t at = loads[function].first_node; at; at = nodes[at].next) {
        uint32_t above = paths->nodes[at].parent;
        while (above && loads[paths->nodes[above].function].is_gone)
            above = paths->nodes[above].parent;
        nodes[above].work_ns += nodes[at].work_ns;
        loads[paths->nodes[above].function].work_ns += nodes[at].work_ns;
    }
}

static size_t count_hot(const struct candidate *candidates, size_t count, double call_ns,
                        double run_ns)
{
    for (double cold_ns = 0; count > 0; count--) {
        int64_t calls = candidates[count - 1].calls;
        cold_ns += (double)calls * call_ns;
        if (calls >= COLD_CALLS && cold_ns > MAX(COLD_SHARE * run_ns, COLD_NS))
            break;
    }
    return count;
}

void folding_choose(struct candidate *candidates, size_t count, const struct paths *paths,
                    double call_ns, double run_ns)
{
    uint32_t functions = paths->functions;
    for (size_t i = 0; i < count; i++)
        functions = MAX(functions, candidates[i].function->id + 1);
    g_autofree struct load *loads = g_new0(struct load, functions);
    g_autofree struct node *nodes = g_new0(struct node, paths->count);
    for (uint32_t at = 1; at < paths->count; at++) {
        const struct path *path = &paths->nodes[at];
        nodes[at] = (struct node){work_of(path->self_ns - path->overhead_ns, path->calls),
                                  loads[path->function].first_node};
        loads[path->function].first_node = at;
    }
    double hooks_ns = 0;
    for (size_t i = 0; i < count; i++) {
        loads[candidates[i].function->id].work_ns =
            work_of(candidates[i].self_ns, candidates[i].calls);
        hooks_ns += (double)candidates[i].calls * call_ns;
    }

    for (size_t hot = count_hot(candidates, count, call_ns, run_ns);;) {
        struct candidate *tiniest = NULL;
        double least_ns =
            call_ns * (hooks_ns > ALLOWED_SHARE * run_ns ? LEAST_HOOKS_WHILE_OVER : LEAST_HOOKS);
        for (size_t i = 0; i < hot; i++) {
            double each_ns =
                loads[candidates[i].function->id].work_ns / (double)candidates[i].calls;
            if (!candidates[i].is_advised && each_ns < least_ns) {
                least_ns = each_ns;
                tiniest = &candidates[i];
            }
        }
        if (!tiniest)
            return;
        tiniest->is_advised = true;
        hooks_ns -= (double)tiniest->calls * call_ns;
        fold(paths, loads, nodes, tiniest->function->id);
    }
}
