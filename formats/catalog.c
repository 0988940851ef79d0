/* Keeps one of each thing that a trace speaks of. */
#include "formats/catalog.h"

#include <string.h>
#include <xxhash.h>

/* Defines KIND_index_new, for a set of things that are equal if these words of `it` are. */
#define DEFINE_INDEX(kind, ...) \
    static void kind##_identify(const struct kind *it, uint64_t *words) \
    { \
        memcpy(words, (const uint64_t[IDENTITY_WORDS]){__VA_ARGS__}, IDENTITY_BYTES); \
    } \
    static guint kind##_hash(gconstpointer thing) \
    { \
        uint64_t words[IDENTITY_WORDS]; \
        kind##_identify(thing, words); \
        return (guint)XXH3_64bits(words, sizeof words); \
    } \
    static gboolean kind##_equal(gconstpointer left, gconstpointer right) \
    { \
        uint64_t ours[IDENTITY_WORDS], theirs[IDENTITY_WORDS]; \
        kind##_identify(left, ours); \
        kind##_identify(right, theirs); \
        return memcmp(ours, theirs, sizeof ours) == 0; \
    } \
    static GHashTable *kind##_index_new(void) \
    { \
        return g_hash_table_new(kind##_hash, kind##_equal); \
    }

enum {
    IDENTITY_WORDS = 4,
    IDENTITY_BYTES = IDENTITY_WORDS * sizeof(uint64_t),
};

DEFINE_INDEX(module, it->identity)
DEFINE_INDEX(function, it->place.module, it->place.address, it->process, (uintptr_t)it->label)
DEFINE_INDEX(site, it->function, (uint64_t)it->return_place.module << 32 | it->hook_place.module,
             it->return_place.address, it->hook_place.address)
DEFINE_INDEX(process, it->run_id, it->image)
DEFINE_INDEX(thread, it->process, it->stack)
DEFINE_INDEX(anomaly, it->kind, it->thread, (uintptr_t)it->detail)

/* The lists own the things, since freeing them in the order of a hash misses the cache. */
static GPtrArray *list_new(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(list, NULL);
    return list;
}

/* Returns the thing with the identity of `fresh`, first adding a copy if there is none. */
static void *intern(GHashTable *index, GPtrArray *list, const void *fresh, size_t size_bytes)
{
    void *thing = g_hash_table_lookup(index, fresh);
    if (!thing) {
        thing = g_memdup2(fresh, size_bytes);
        g_hash_table_add(index, thing);
        g_ptr_array_add(list, thing);
    }
    return thing;
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new(struct catalog, 1);
    *catalog = (struct catalog){
        .modules = list_new(),
        .functions = list_new(),
        .sites = list_new(),
        .processes = list_new(),
        .threads = list_new(),
        .announced_tests = g_array_new(false, false, sizeof(struct announced_test)),
        .anomalies = g_ptr_array_new_with_free_func(g_free),
        .packed_names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .module_index = module_index_new(),
        .function_index = function_index_new(),
        .site_index = site_index_new(),
        .process_index = process_index_new(),
        .thread_index = thread_index_new(),
        .anomaly_index = anomaly_index_new(),
        .texts = g_string_chunk_new(1 << 16),
    };
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    for (uint32_t id = 1; id < catalog->modules->len; id++)
        g_bytes_unref(catalog_module(catalog, id)->build_id);
    GPtrArray *lists[] = {catalog->modules,   catalog->functions, catalog->sites,
                          catalog->processes, catalog->threads,   catalog->anomalies};
    GHashTable *indexes[] = {catalog->module_index, catalog->function_index,
                             catalog->site_index,   catalog->process_index,
                             catalog->thread_index, catalog->anomaly_index};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_ptr_array_unref(lists[i]);
        g_hash_table_unref(indexes[i]);
    }
    g_array_unref(catalog->announced_tests);
    g_ptr_array_unref(catalog->packed_names);
    g_string_chunk_free(catalog->texts);
    g_free(catalog);
}

const char *catalog_text(struct catalog *catalog, const char *text)
{
    return text ? g_string_chunk_insert_const(catalog->texts, text) : NULL;
}

struct module *catalog_add_module(struct catalog *catalog, uint64_t identity)
{
    struct module fresh = {.id = catalog->modules->len, .identity = identity};
    return intern(catalog->module_index, catalog->modules, &fresh, sizeof fresh);
}

static struct function *add_function(struct catalog *catalog, struct function fresh)
{
    fresh.id = catalog->functions->len;
    return intern(catalog->function_index, catalog->functions, &fresh, sizeof fresh);
}

struct function *catalog_add_function(struct catalog *catalog, struct place place, uint32_t process)
{
    return add_function(catalog,
                        (struct function){.place = place, .process = place.module ? 0 : process});
}

struct function *catalog_add_labelled_function(struct catalog *catalog, const char *label)
{
    return add_function(catalog, (struct function){.label = catalog_text(catalog, label)});
}

struct site *catalog_add_site(struct catalog *catalog, uint32_t function, struct place return_place,
                              struct place hook_place)
{
    struct site fresh = {catalog->sites->len, function, return_place, hook_place};
    return intern(catalog->site_index, catalog->sites, &fresh, sizeof fresh);
}

struct process *catalog_add_process(struct catalog *catalog, uint64_t run_id, uint32_t image)
{
    struct process fresh = {
        .id = catalog->processes->len,
        .run_id = run_id,
        .image = image,
        .pid = UNKNOWN,
        .rank = UNKNOWN,
        .start_ns = UNKNOWN,
        .end_ns = UNKNOWN,
        .exit_code = UNKNOWN,
        .signal = UNKNOWN,
    };
    return intern(catalog->process_index, catalog->processes, &fresh, sizeof fresh);
}

struct thread *catalog_add_thread(struct catalog *catalog, uint32_t process, uint64_t stack)
{
    struct thread fresh = {
        .id = catalog->threads->len,
        .process = process,
        .stack = stack,
        .tid = UNKNOWN,
        .created_ns = UNKNOWN,
        .start_ns = UNKNOWN,
        .end_ns = UNKNOWN,
        .cpu_ns = UNKNOWN,
    };
    return intern(catalog->thread_index, catalog->threads, &fresh, sizeof fresh);
}

void catalog_add_packed_names(struct catalog *catalog, GBytes *names)
{
    if (!g_ptr_array_find_with_equal_func(catalog->packed_names, names, g_bytes_equal, NULL))
        g_ptr_array_add(catalog->packed_names, g_bytes_ref(names));
}

void catalog_note(struct catalog *catalog, enum anomaly_kind kind, uint32_t thread, int64_t count,
                  int64_t at_ns, const char *detail)
{
    if (catalog->muted)
        return;
    struct anomaly fresh = {kind, thread, 0, at_ns, catalog_text(catalog, detail)};
    struct anomaly *anomaly =
        intern(catalog->anomaly_index, catalog->anomalies, &fresh, sizeof fresh);
    if (__builtin_add_overflow(anomaly->count, count, &anomaly->count))
        anomaly->count = INT64_MAX;
    if (at_ns != UNKNOWN && (anomaly->first_at_ns == UNKNOWN || at_ns < anomaly->first_at_ns))
        anomaly->first_at_ns = at_ns;
}

const char *anomaly_kind_name(enum anomaly_kind kind)
{
    static const char *const names[] = {
        [ANOMALY_UNDERFLOW] = "underflow",   [ANOMALY_UNWOUND] = "unwound",
        [ANOMALY_UNFINISHED] = "unfinished", [ANOMALY_LOST] = "lost",
        [ANOMALY_DAMAGED] = "damaged",       [ANOMALY_NO_SYMBOLS] = "no_symbols",
        [ANOMALY_PARTIAL] = "partial",       [ANOMALY_SAMPLED] = "sampled",
        [ANOMALY_LATE_TICKS] = "late_ticks", [ANOMALY_DEPTH_CAP] = "depth_cap",
        [ANOMALY_FANOUT_CAP] = "fanout_cap", [ANOMALY_CALL_CAP] = "call_cap",
        [ANOMALY_NODE_CAP] = "node_cap",     [ANOMALY_UNMATCHED_PROBE] = "unmatched_probe",
        [ANOMALY_UNMEASURED] = "unmeasured", [ANOMALY_SPAN_CAP] = "span_cap",
        [ANOMALY_LOST_NOTES] = "lost_notes",
    };
    return names[kind];
}
