/* Hands each thread's parts to the frameworks, and stores what they decide. */
#include "analyzer/suites/owners.h"

#include "analyzer/store/rows.h"
#include "analyzer/suites/gtest_names.h"

struct test *owners_add_test(struct owners *owners, const char *framework, const char *suite,
                             const char *name)
{
    struct test *test = g_new(struct test, 1);
    *test =
        (struct test){.framework = framework, .suite = suite, .name = name, .start_ns = INT64_MAX};
    g_ptr_array_add(owners->tests, test);
    return test;
}

static void add_owner(struct part *part, struct test *test, enum test_phase phase)
{
    if (!part->owners)
        part->owners = g_ptr_array_new();
    g_ptr_array_add(part->owners, test);
    part->phase = phase;
}

void owners_give(struct test *test, struct part *part, enum test_phase phase)
{
    add_owner(part, test, phase);
    if (part->start_ns < test->start_ns)
        test->first = part;
    if (phase == TEST_BODY)
        test->body = part;
    test->start_ns = MIN(test->start_ns, part->start_ns);
    test->end_ns = MAX(test->end_ns, part->end_ns);
}

void owners_share(const GPtrArray *list, guint first, struct part *part, enum test_phase phase)
{
    for (guint i = first; i < list->len; i++)
        add_owner(part, list->pdata[i], phase);
}

static GHashTable *lists_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void lists_add(GHashTable *lists, uint32_t key, void *thing)
{
    GPtrArray *list = g_hash_table_lookup(lists, GUINT_TO_POINTER(key));
    if (!list)
        g_hash_table_insert(lists, GUINT_TO_POINTER(key), list = g_ptr_array_new());
    g_ptr_array_add(list, thing);
}

static int compare_parts(const void *left_item, const void *right_item)
{
    const struct part *left = *(struct part *const *)left_item;
    const struct part *right = *(struct part *const *)right_item;
    if (left->start_ns != right->start_ns)
        return left->start_ns < right->start_ns ? -1 : 1;
    return left->id < right->id ? -1 : 1;
}

static int compare_tests(const void *left, const void *right)
{
    return compare_parts(&(*(struct test *const *)left)->first,
                         &(*(struct test *const *)right)->first);
}

static void find_runners(GPtrArray *parts, const struct catalog *catalog)
{
    g_autofree uint32_t *runners = g_new0(uint32_t, catalog->processes->len);
    for (uint32_t id = 1; id < catalog->processes->len; id++) {
        uint32_t parent = catalog_process(catalog, id)->parent;
        runners[id] = parent && parent < id ? runners[parent] : id;
    }
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        part->runner = runners[part->thread->process];
    }
}

static void decide(struct owners *owners, const GPtrArray *parts)
{
    g_autoptr(GHashTable) by_thread = lists_new();
    g_autoptr(GHashTable) by_runner = lists_new();
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        if (part->role && !part->leader) {
            lists_add(by_thread, part->thread->id, part);
            lists_add(by_runner, part->runner, part);
        }
    }
    for (uint32_t id = 1; id < owners->catalog->threads->len; id++) {
        const GPtrArray *list = g_hash_table_lookup(by_thread, GUINT_TO_POINTER(id));
        if (!list)
            continue;
        owners_of_cmocka(owners, list);
        owners_of_gtest(owners, list);
        owners_of_plain_bodies(owners, list);
        owners_of_plain_fixtures(owners, list);
    }
    /* What is left was run for tests in other threads or processes. */
    GHashTableIter runners;
    g_hash_table_iter_init(&runners, by_runner);
    for (void *list; g_hash_table_iter_next(&runners, NULL, &list);) {
        g_ptr_array_sort(list, compare_parts);
        owners_of_plain_fixtures(owners, list);
    }
}

static void store_tests(const struct owners *owners, sqlite3 *database, GError **error)
{
    struct rows *rows = rows_begin(database, "tests", error);
    for (guint i = 0; i < owners->tests->len; i++) {
        struct test *test = owners->tests->pdata[i];
        const struct part *part = test->body ? test->body : test->first;
        test->id = i + 1;
        ROWS_INTEGERS(rows, test->id);
        rows_text(rows, test->framework);
        rows_text(rows, test->suite);
        rows_text(rows, test->name);
        ROWS_INTEGERS(rows, test->start_ns, test->end_ns - test->start_ns);
        rows_text(rows, test->body ? ended_name(part->ended) : NULL);
        ROWS_INTEGERS(rows, part->site->function, part->thread->id, part->runner);
        rows_text(rows, test->gtest_filter);
    }
    rows_end(rows);
}

/* A thread that is still there when another test begins may be working for that one. */
static bool outlives_owners(const struct part *part, const int64_t *next_starts_ns)
{
    const GPtrArray *list = part->leader->owners;
    uint32_t last = 0;
    for (guint i = 0; i < list->len; i++)
        last = MAX(last, ((const struct test *)list->pdata[i])->id);
    return part->end_ns > next_starts_ns[last];
}

/* By test id, when the next test of the same runner began. */
static int64_t *find_next_starts(const struct owners *owners)
{
    int64_t *next_starts_ns = g_new0(int64_t, owners->tests->len + 1);
    g_autofree uint32_t *latest = g_new0(uint32_t, owners->catalog->processes->len);
    for (guint i = 0; i < owners->tests->len; i++) {
        const struct test *test = owners->tests->pdata[i];
        next_starts_ns[test->id] = INT64_MAX;
        next_starts_ns[latest[test->first->runner]] = test->start_ns;
        latest[test->first->runner] = test->id;
    }
    return next_starts_ns;
}

static void store_parts(const struct owners *owners, const GPtrArray *parts, sqlite3 *database,
                        GError **error)
{
    g_autofree int64_t *next_starts_ns = find_next_starts(owners);
    struct rows *part_rows = rows_begin(database, "test_common_parts", error);
    struct rows *owner_rows = rows_begin(database, "test_owners", error);
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        const struct part *owned = part->leader ? part->leader : part;
        if (!owned->owners || owned->is_common ||
            (part->leader && outlives_owners(part, next_starts_ns)))
            ROWS_INTEGERS(part_rows, part->id, part->runner);
        for (guint j = 0; owned->owners && j < owned->owners->len; j++)
            ROWS_INTEGERS(owner_rows, ((const struct test *)owned->owners->pdata[j])->id, part->id,
                          owned->phase);
    }
    rows_end(part_rows);
    rows_end(owner_rows);
}

bool owners_store(GPtrArray *parts, struct catalog *catalog, struct symbols *symbols,
                  sqlite3 *database, GError **error)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups = lists_new();
    struct owners owners = {catalog, symbols, tests, NULL, groups};
    for (guint i = 0; i < catalog->announced_tests->len; i++) {
        struct announced_test *test =
            &g_array_index(catalog->announced_tests, struct announced_test, i);
        if (test->is_group)
            lists_add(groups, test->process, test);
    }
    find_runners(parts, catalog);
    decide(&owners, parts);
    g_clear_pointer(&owners.gtest_names, gtest_names_free);
    g_ptr_array_sort(tests, compare_tests);
    store_tests(&owners, database, error);
    store_parts(&owners, parts, database, error);
    return !*error;
}
