/* Notes which site is entered from which, and then asks for their lines. */
#include "analyzer/symbols/name_packing.h"

#include "analyzer/rebuild/key_table.h"
#include "analyzer/rebuild/machine.h"
#include "analyzer/rebuild/stack.h"
#include "analyzer/symbols/packed_names.h"

struct nestings {
    struct sink sink;
    struct key_table pairs; /* of a site, and that of the frame it was entered from */
};

static void enter(struct sink *sink, struct stack *stack G_GNUC_UNUSED, struct frame *frame,
                  struct frame *parent)
{
    struct key_table *pairs = &((struct nestings *)sink)->pairs;
    uint64_t key = key_of_pair(frame->site, parent->site);
    if (G_UNLIKELY(!key_table_find(pairs, key)))
        key_table_add(pairs, key, sizeof key);
}

static void run_records(struct sink *sink, struct stack *stack, struct record_run *run);

static const struct sink_type nestings_type = {
    .frame_bytes = sizeof(struct frame), .enter = enter, .run_records = run_records};

__attribute__((flatten)) static void run_records(struct sink *sink, struct stack *stack,
                                                 struct record_run *run)
{
    stack_run_records(&nestings_type, sink, stack, run);
}

struct packing {
    struct catalog *catalog;
    struct symbols *symbols;
    GByteArray *body;
    GSList **outer_sites;   /* by site, those that it was entered from */
    struct key_table asked; /* pairs of a site and a caller */
    uint32_t *visits;       /* by site, the last site whose search came by */
};

struct answer {
    uint64_t key;
    bool has_line;
};

static bool pack_line(struct packing *packing, const struct site *site, uint32_t caller_id)
{
    uint64_t key = key_of_pair(site->id, caller_id);
    struct answer *answer = key_table_find(&packing->asked, key);
    if (!answer) {
        const struct function *caller = catalog_function(packing->catalog, caller_id);
        struct source_line line = symbols_call_line(packing->symbols, site, caller);
        answer = key_table_add(&packing->asked, key, sizeof *answer);
        answer->has_line = line.file;
        if (line.file)
            packed_names_put_call(packing->body, packing->catalog, site, caller, line);
    }
    return answer->has_line;
}

static bool is_same_place(struct place left, struct place right)
{
    return left.module == right.module && left.address == right.address;
}

/* Where narrowing hides a caller, the call is its caller's. That one has a line for it if the
 * code between them is inlined or made a tail call, so the search goes outward while it may. */
static void pack_lines(struct packing *packing, const struct site *site)
{
    GQueue due = G_QUEUE_INIT;
    for (const struct site *inner = site; inner; inner = g_queue_pop_head(&due)) {
        for (GSList *link = packing->outer_sites[inner->id]; link; link = link->next) {
            struct site *outer = link->data;
            if (packing->visits[outer->id] == site->id)
                continue;
            packing->visits[outer->id] = site->id;
            if (pack_line(packing, site, outer->function) ||
                is_same_place(outer->return_place, site->return_place))
                g_queue_push_tail(&due, outer);
        }
    }
}

static GBytes *pack_names(struct catalog *catalog, struct symbols *symbols, const GPtrArray *pairs)
{
    uint32_t sites = catalog->sites->len;
    struct packing packing = {catalog, symbols, g_byte_array_new(), g_new0(GSList *, sites),
                              .visits = g_new0(uint32_t, sites)};
    key_table_init(&packing.asked);
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        uint64_t complaints = symbols_complaints(symbols);
        symbols_describe(symbols, catalog_function(catalog, id));
        if (symbols_complaints(symbols) == complaints)
            packed_names_put_function(packing.body, catalog, catalog_function(catalog, id));
    }
    for (guint i = 0; i < pairs->len; i++) {
        uint64_t key = *(const uint64_t *)pairs->pdata[i];
        GSList **list = &packing.outer_sites[key >> 32];
        if ((uint32_t)key)
            *list = g_slist_prepend(*list, catalog_site(catalog, (uint32_t)key));
    }
    for (uint32_t id = 1; id < sites; id++)
        pack_lines(&packing, catalog_site(catalog, id));
    for (uint32_t id = 1; id < sites; id++)
        g_slist_free(packing.outer_sites[id]);
    g_free((void *)packing.outer_sites);
    g_free(packing.visits);
    key_table_clear(&packing.asked);
    return g_byte_array_free_to_bytes(packing.body);
}

GBytes *name_packing_run(struct source *source, const char *const *folders, GError **error)
{
    struct nestings nestings = {.sink = {&nestings_type}};
    key_table_init(&nestings.pairs);
    g_autoptr(Symbols) symbols = symbols_new(source->catalog, folders);
    GBytes *body = machine_run(source, NULL, &nestings.sink, error)
                       ? pack_names(source->catalog, symbols, nestings.pairs.things)
                       : NULL;
    key_table_clear(&nestings.pairs);
    return body;
}
