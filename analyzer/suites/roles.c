/* Recognises cmocka by what the runtime announced, GoogleTest by its names, and Check by the
 * object that START_TEST defines beside each body. */
#include "analyzer/suites/roles.h"

#include "analyzer/select/pattern.h"
#include "analyzer/suites/gtest_names.h"
#include "analyzer/symbols/code_map.h"
#include "formats/source.h"

#include <string.h>

struct test_roles {
    struct catalog *catalog;
    struct symbols *symbols;
    GPtrArray *patterns[TEST_PHASES];
    GHashTable *announced;   /* the set of cmocka's places */
    GHashTable *check_names; /* by module, the set of its tests' names */
    bool has_gtest, has_check;
};

static guint hash_place(gconstpointer key)
{
    const struct place *place = key;
    return (guint)(place->address * 31 + place->module);
}

static gboolean places_equal(gconstpointer left_key, gconstpointer right_key)
{
    const struct place *left = left_key, *right = right_key;
    return left->module == right->module && left->address == right->address;
}

static GHashTable *read_check_names(const struct module *module)
{
    static const char suffix[] = "_ttest";
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct source *source = module->symbols_source;
    g_autoptr(GBytes) table = NULL;
    g_autoptr(GBytes) strings = NULL;
    if (!source || !source->read_symbols(source, module, &table, &strings))
        return names;
    size_t size_bytes;
    const char *text = g_bytes_get_data(strings, &size_bytes);
    const char *end = text + size_bytes;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), suffix, sizeof suffix - 1));
         at++) {
        const char *before = memrchr(text, '\0', (size_t)(at - text));
        const char *start = before ? before + 1 : text;
        /* In C++ it is mangled, as in _ZL9one_ttest. */
        if (at - start > 3 && strncmp(start, "_ZL", 3) == 0)
            for (start += 3; start < at && g_ascii_isdigit(*start);)
                start++;
        /* The linker lets a name share the end of a longer one. */
        for (; start < at; start++)
            g_hash_table_add(names,
                             g_strdup_printf("%.*s" CHECK_BODY_SUFFIX, (int)(at - start), start));
    }
    return names;
}

static GHashTable *check_names_beside(struct test_roles *roles, const struct function *function)
{
    struct module *module = catalog_module(roles->catalog, function->place.module);
    GHashTable *names = g_hash_table_lookup(roles->check_names, module);
    if (!names) {
        names = read_check_names(module);
        g_hash_table_insert(roles->check_names, module, names);
    }
    return names;
}

static bool is_check_body(struct test_roles *roles, const struct function *function)
{
    return function->place.module && g_str_has_suffix(function->name, CHECK_BODY_SUFFIX) &&
           g_hash_table_contains(check_names_beside(roles, function), function->name);
}

static bool is_of_check_runner(const char *name)
{
    return g_str_has_prefix(name, "srunner_") || g_str_has_prefix(name, "tcase_run_");
}

/* Nothing marks a fixture but that Check's runner calls it. A packaged libcheck.a has no
 * symbols for its static functions. */
static bool is_check_fixture(struct test_roles *roles, const struct site *site,
                             const struct function *function)
{
    struct place caller = site->return_place;
    if (!caller.module || is_of_check_runner(function->name))
        return false;
    struct module *module = catalog_module(roles->catalog, caller.module);
    if (module->path && strstr(module->path, "/libcheck.so"))
        return true;
    if (!g_hash_table_contains(roles->check_names, module))
        return false;
    caller.address--;
    const struct symbol *symbol = code_map_find(symbols_code(roles->symbols), caller);
    return !symbol || is_of_check_runner(symbol->text);
}

struct test_roles *test_roles_new(struct catalog *catalog, struct symbols *symbols,
                                  const struct test_globs *globs, const GArray *check_bodies)
{
    g_autoptr(TestRoles) roles = g_new(struct test_roles, 1);
    *roles = (struct test_roles){
        .catalog = catalog,
        .symbols = symbols,
        .announced = g_hash_table_new(hash_place, places_equal),
        .check_names = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    for (int phase = 0; phase < TEST_PHASES; phase++) {
        roles->patterns[phase] = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
        for (char **glob = globs->of_phase[phase]; glob && *glob; glob++)
            g_ptr_array_add(roles->patterns[phase], pattern_new(*glob));
        for (guint i = 0; i < catalog->announced_tests->len; i++) {
            struct place *place =
                &g_array_index(catalog->announced_tests, struct announced_test, i).phases[phase];
            if (place->address)
                g_hash_table_add(roles->announced, place);
        }
    }
    /* The traces of a merge are read one by one, so their symbols are not at hand. */
    for (guint i = 0; i < check_bodies->len; i++) {
        int64_t id = g_array_index(check_bodies, int64_t, i);
        const struct function *body =
            id > 0 && id < catalog->functions->len ? catalog_function(catalog, id) : NULL;
        if (body && body->place.module)
            g_hash_table_add(check_names_beside(roles, body), g_strdup(body->name));
    }
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        const struct function *function = catalog_function(catalog, id);
        roles->has_gtest |= gtest_is_evident(function);
        roles->has_check |= is_check_body(roles, function);
    }
    bool has_tests = roles->has_gtest || roles->has_check || catalog->announced_tests->len > 0 ||
                     globs->of_phase[TEST_BODY];
    return has_tests ? g_steal_pointer(&roles) : NULL;
}

void test_roles_free(struct test_roles *roles)
{
    for (int phase = 0; phase < TEST_PHASES; phase++)
        g_ptr_array_unref(roles->patterns[phase]);
    g_hash_table_unref(roles->announced);
    g_hash_table_unref(roles->check_names);
    g_free(roles);
}

enum test_role test_roles_of_site(struct test_roles *roles, const struct site *site)
{
    struct function *function = catalog_function(roles->catalog, site->function);
    symbols_describe(roles->symbols, function);
    if (g_hash_table_contains(roles->announced, &function->place))
        return TEST_ROLE_CMOCKA;
    enum test_role role = roles->has_gtest ? gtest_role(function) : TEST_ROLE_NONE;
    if (role != TEST_ROLE_NONE)
        return role;
    if (roles->has_check && is_check_body(roles, function))
        return TEST_ROLE_CHECK_BODY;
    /* Fixtures first: --test 'test_*' may well match test_setup. */
    static const enum test_phase order[] = {TEST_SETUP, TEST_TEARDOWN, TEST_BODY};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        const GPtrArray *patterns = roles->patterns[order[i]];
        for (guint j = 0; j < patterns->len; j++)
            if (pattern_matches(patterns->pdata[j], roles->catalog, function))
                return TEST_ROLE_GLOB_SETUP + order[i];
    }
    return roles->has_check && is_check_fixture(roles, site, function) ? TEST_ROLE_CHECK_FIXTURE
                                                                       : TEST_ROLE_NONE;
}
