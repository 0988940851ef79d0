/* Tests that are plain functions: Check's, and those that --test names. Only the order of the
 * calls tells whose a fixture is. */
#include "analyzer/suites/owners.h"

#include <string.h>

static bool is_body(const struct part *part)
{
    return part->role == TEST_ROLE_CHECK_BODY || part->role == TEST_ROLE_GLOB_BODY;
}

static bool is_free_fixture(const struct part *part)
{
    return !part->owners &&
           (part->role == TEST_ROLE_CHECK_FIXTURE || part->role == TEST_ROLE_GLOB_SETUP ||
            part->role == TEST_ROLE_GLOB_TEARDOWN);
}

static void add_check_test(struct owners *owners, struct part *part,
                           const struct function *function)
{
    g_autofree char *name =
        g_strndup(function->name, strlen(function->name) - strlen(CHECK_BODY_SUFFIX));
    g_autofree char *file = function->file ? g_path_get_basename(function->file) : NULL;
    if (file && strrchr(file, '.'))
        *strrchr(file, '.') = '\0';
    owners_give(owners_add_test(owners, "check", catalog_text(owners->catalog, file),
                                catalog_text(owners->catalog, name)),
                part, TEST_BODY);
}

/* A test that never ended is taken to have failed before the next began. Any other called it. */
static void settle_with_outer(struct part *part)
{
    const GPtrArray *outer_owners = part->outer->owners;
    if (part->outer->ended == ENDED_UNFINISHED && part->ended != ENDED_UNFINISHED) {
        struct test *outer = outer_owners->pdata[0];
        outer->end_ns = MIN(outer->end_ns, part->start_ns);
    } else {
        owners_share(outer_owners, 0, part, TEST_BODY);
    }
}

void owners_of_plain_bodies(struct owners *owners, const GPtrArray *parts)
{
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        const struct function *function = catalog_function(owners->catalog, part->site->function);
        if (part->role == TEST_ROLE_CHECK_BODY)
            add_check_test(owners, part, function);
        else if (part->role == TEST_ROLE_GLOB_BODY)
            owners_give(owners_add_test(owners, "glob", NULL, function->name), part, TEST_BODY);
        if (part->outer && part->outer->owners)
            settle_with_outer(part);
    }
}

/* A fixture's call, and how many bodies came before it. */
struct fixture {
    struct part *part;
    guint place;
    bool recurs; /* its function runs again, or has run */
    bool is_teardown;
};

/* Check calls both kinds alike. A set-up has a test after each of its calls, and a tear-down
 * one before; where both hold, only the name is left to ask. */
static bool is_teardown(const struct owners *owners, const struct fixture *fixture,
                        guint first_place, guint last_place, guint bodies)
{
    if (fixture->part->role != TEST_ROLE_CHECK_FIXTURE)
        return fixture->part->role == TEST_ROLE_GLOB_TEARDOWN;
    if (first_place == 0 || last_place == bodies)
        return first_place > 0;
    return g_regex_match_simple(
        "tear|down|clean|fini|close|stop|free|destroy|after",
        catalog_function(owners->catalog, fixture->part->site->function)->name, G_REGEX_CASELESS,
        0);
}

static void classify(const struct owners *owners, GArray *fixtures, guint bodies)
{
    struct fixture *list = &g_array_index(fixtures, struct fixture, 0);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lasts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < fixtures->len; i++)
        g_hash_table_insert(lasts, GUINT_TO_POINTER(list[i].part->site->function), &list[i]);
    for (guint i = 0; i < fixtures->len; i++) {
        void *function = GUINT_TO_POINTER(list[i].part->site->function);
        const struct fixture *first = g_hash_table_lookup(firsts, function);
        const struct fixture *last = g_hash_table_lookup(lasts, function);
        list[i].recurs = first || last != &list[i];
        list[i].is_teardown =
            first ? first->is_teardown
                  : is_teardown(owners, &list[i], list[i].place, last->place, bodies);
        if (!first)
            g_hash_table_insert(firsts, function, &list[i]);
    }
}

/* A fixture serves the tests on its side up to the next fixture. One that runs only once is a
 * group's, and reaches past those that recur. Returns the place where that ends. */
static guint find_reach(const GArray *fixtures, guint index, guint bodies)
{
    const struct fixture *list = &g_array_index(fixtures, struct fixture, 0);
    const struct fixture *fixture = &list[index];
    ptrdiff_t step = fixture->is_teardown ? -1 : 1;
    for (ptrdiff_t i = index + step; i >= 0 && i < fixtures->len; i += step)
        if (list[i].place != fixture->place && (fixture->recurs || !list[i].recurs))
            return list[i].place;
    return fixture->is_teardown ? 0 : bodies;
}

void owners_of_plain_fixtures(const struct owners *owners, const GPtrArray *parts)
{
    g_autoptr(GPtrArray) tests = g_ptr_array_new();
    g_autoptr(GArray) fixtures = g_array_new(false, false, sizeof(struct fixture));
    for (guint i = 0; i < parts->len; i++) {
        struct fixture fixture = {.part = parts->pdata[i], .place = tests->len};
        if (is_body(fixture.part))
            g_ptr_array_add(tests, fixture.part->owners->pdata[0]);
        else if (is_free_fixture(fixture.part))
            g_array_append_val(fixtures, fixture);
    }
    if (tests->len == 0 || fixtures->len == 0)
        return;
    classify(owners, fixtures, tests->len);
    for (guint i = 0; i < fixtures->len; i++) {
        const struct fixture *fixture = &g_array_index(fixtures, struct fixture, i);
        struct part *part = fixture->part;
        enum test_phase phase = fixture->is_teardown ? TEST_TEARDOWN : TEST_SETUP;
        guint reach = find_reach(fixtures, i, tests->len);
        guint first = MIN(reach, fixture->place), end = MAX(reach, fixture->place);
        struct test *only = end - first == 1 ? tests->pdata[first] : NULL;
        if (only && only->body->thread == part->thread)
            owners_give(only, part, phase);
        else
            owners_share(&(GPtrArray){tests->pdata, end}, first, part, phase);
        /* Only a fork for each test makes it certain where one of Check's cases ends. */
        part->is_common = part->role == TEST_ROLE_CHECK_FIXTURE && tests->len > 1 &&
                          ((struct test *)tests->pdata[0])->body->thread == part->thread;
    }
}
