/* Keeps one of each thing that a trace speaks of. */
#include "formats/catalog.h"

#include <string.h>
#include <xxhash.h>

/* Every identity is a few words, stored just before the thing itself. */
struct key {
    uint64_t words[4];
};

static guint key_hash(gconstpointer key)
{
    return (guint)XXH3_64bits(key, sizeof(struct key));
}

static gboolean key_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct key)) == 0;
}

static GHashTable *index_new(void)
{
    return g_hash_table_new(key_hash, key_equal);
}

/* The lists own the things, since freeing them in the order of a hash misses the cache. */
static void free_thing(void *thing)
{
    if (thing)
        g_free((struct key *)thing - 1);
}

static GPtrArray *list_new(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(free_thing);
    g_ptr_array_add(list, NULL);
    return list;
}

/* Returns the thing with that key, first adding a copy of `fresh` if there is none. */
static void *intern(GHashTable *index, GPtrArray *list, struct key key, const void *fresh,
                    size_t size_bytes)
{
    struct key *entry = g_hash_table_lookup(index, &key);
    if (!entry) {
        entry = g_malloc(sizeof key + size_bytes);
        *entry = key;
        memcpy(entry + 1, fresh, size_bytes);
        g_hash_table_add(index, entry);
        g_ptr_array_add(list, entry + 1);
    }
    return entry + 1;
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
        .anomalies = g_ptr_array_new_with_free_func(free_thing),
        .packed_names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .module_index = index_new(),
        .function_index = index_new(),
        .site_index = index_new(),
        .process_index = index_new(),
        .thread_index = index_new(),
        .anomaly_index = index_new(),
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
    return intern(catalog->module_index, catalog->modules, (struct key){{identity}}, &fresh,
                  sizeof fresh);
}

static struct function *add_function(struct catalog *catalog, struct function fresh)
{
    fresh.id = catalog->functions->len;
    struct key key = {
        {fresh.place.module, fresh.place.address, fresh.process, (uintptr_t)fresh.label}};
    return intern(catalog->function_index, catalog->functions, key, &fresh, sizeof fresh);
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
    struct key key = {{function, (uint64_t)return_place.module << 32 | hook_place.module,
                       return_place.address, hook_place.address}};
    return intern(catalog->site_index, catalog->sites, key, &fresh, sizeof fresh);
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
    return intern(catalog->process_index, catalog->processes, (struct key){{run_id, image}}, &fresh,
                  sizeof fresh);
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
    return intern(catalog->thread_index, catalog->threads, (struct key){{process, stack}}, &fresh,
                  sizeof fresh);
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
    struct key key = {{kind, thread, (uintptr_t)fresh.detail}};
    struct anomaly *anomaly =
        intern(catalog->anomaly_index, catalog->anomalies, key, &fresh, sizeof fresh);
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
