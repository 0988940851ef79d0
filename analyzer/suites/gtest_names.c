/* TEST(Suite, Name) defines the class Suite_Name_Test, TYPED_TEST a template of that name, and
 * TYPED_TEST_P the template gtest_suite_Suite_::Name. */
#include "analyzer/suites/gtest_names.h"

#include "analyzer/symbols/code_map.h"

#include <string.h>

#define CLASS_SUFFIX "_Test"
#define PATTERN_PREFIX "gtest_suite_"
#define FACTORY "testing::internal::TestFactoryImpl::CreateTest"
#define PARAMETER_FACTORY "testing::internal::ParameterizedTestFactory::CreateTest"

struct known_test {
    struct gtest_name name; /* of no one instance */
    bool has_parameter;
    unsigned runs;
};

struct gtest_names {
    struct catalog *catalog;
    struct symbols *symbols;
    GHashTable *parameterised; /* the set of such classes */
    GHashTable *known;         /* struct known_test, by function */
    GHashTable *literals;      /* by module, the set of its string constants */
};

static bool is_factory(const struct function *function)
{
    return strcmp(function->name, FACTORY) == 0 || strcmp(function->name, PARAMETER_FACTORY) == 0;
}

bool gtest_is_evident(const struct function *function)
{
    return g_str_has_suffix(function->name, "::TestBody") || is_factory(function);
}

/* The last part of a qualified name that ends at `end`. */
static const char *last_part(const char *start, const char *end)
{
    const char *colon = memrchr(start, ':', (size_t)(end - start));
    return colon ? colon + 1 : start;
}

enum test_role gtest_role(const struct function *function)
{
    static const struct {
        const char *name;
        enum test_role role;
    } methods[] = {
        {"SetUp", TEST_ROLE_GTEST_SETUP},
        {"TestBody", TEST_ROLE_GTEST_BODY},
        {"TearDown", TEST_ROLE_GTEST_TEARDOWN},
        {"SetUpTestSuite", TEST_ROLE_GTEST_SUITE_SETUP},
        {"SetUpTestCase", TEST_ROLE_GTEST_SUITE_SETUP},
        {"TearDownTestSuite", TEST_ROLE_GTEST_SUITE_TEARDOWN},
        {"TearDownTestCase", TEST_ROLE_GTEST_SUITE_TEARDOWN},
    };
    const char *name = function->name;
    const char *method = last_part(name, name + strlen(name));
    if (method - name < 3)
        return TEST_ROLE_NONE;
    if (is_factory(function))
        return TEST_ROLE_GTEST_CREATE;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(method, methods[i].name) == 0)
            return methods[i].role;

    const char *class = last_part(name, method - 2);
    const char *bare = method + (*method == '~');
    size_t length = (size_t)(method - 2 - class);
    if (strlen(bare) != length || strncmp(bare, class, length) != 0 ||
        !(g_pattern_match_simple("*_*" CLASS_SUFFIX, bare) || strstr(name, PATTERN_PREFIX)))
        return TEST_ROLE_NONE;
    return bare == method ? TEST_ROLE_GTEST_CREATE : TEST_ROLE_GTEST_DESTROY;
}

/* The test's class, with its namespaces and template arguments. */
static char *class_of(const struct function *function)
{
    const char *start = function->signature;
    const char *end = g_strrstr(start, "::");
    if (is_factory(function) && strchr(start, '<') && end > strchr(start, '<') + 1) {
        start = strchr(start, '<') + 1;
        end--;
    }
    return g_strchomp(end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start));
}

struct gtest_names *gtest_names_new(struct catalog *catalog, struct symbols *symbols)
{
    struct gtest_names *names = g_new(struct gtest_names, 1);
    *names = (struct gtest_names){
        .catalog = catalog,
        .symbols = symbols,
        .known = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .parameterised = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .literals = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
    };
    /* Either may be inlined or not instrumented, but not both. */
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        const struct function *function = catalog_function(catalog, id);
        if (strcmp(function->name, PARAMETER_FACTORY) == 0 ||
            g_str_has_suffix(function->name, CLASS_SUFFIX "::AddToRegistry"))
            g_hash_table_add(names->parameterised, class_of(function));
    }
    return names;
}

void gtest_names_free(struct gtest_names *names)
{
    g_hash_table_unref(names->parameterised);
    g_hash_table_unref(names->known);
    g_hash_table_unref(names->literals);
    g_free(names);
}

static GHashTable *literals_of(struct gtest_names *names, uint32_t module)
{
    GHashTable *literals = g_hash_table_lookup(names->literals, GUINT_TO_POINTER(module));
    if (literals)
        return literals;
    literals = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(names->literals, GUINT_TO_POINTER(module), literals);
    uint64_t address;
    g_autoptr(GBytes) section =
        module ? module_files_section(code_map_files(symbols_code(names->symbols), module),
                                      ".rodata", &address)
               : NULL;
    size_t size_bytes = 0;
    const char *at = section ? g_bytes_get_data(section, &size_bytes) : NULL;
    for (const char *end; size_bytes > 0 && (end = memchr(at, '\0', size_bytes)); at = end + 1) {
        if (g_ascii_isalnum(*at) || *at == '_')
            g_hash_table_add(literals, (char *)at);
        size_bytes -= (size_t)(end - at) + 1;
    }
    return literals;
}

/* Which underscore of "my_suite_does_this" was the comma? The macro also leaves both of its
 * arguments in the binary as strings. Ends the suite there, and returns the name. */
static char *split(struct gtest_names *names, uint32_t module, char *stem, bool *is_certain)
{
    char *best = strchr(stem + 1, '_');
    *is_certain = !strchr(best + 1, '_');
    int best_score = 0, full_scores = 0;
    for (char *at = best; at && !*is_certain; at = strchr(at + 1, '_')) {
        GHashTable *literals = literals_of(names, module);
        *at = '\0';
        int score = g_hash_table_contains(literals, stem) + g_hash_table_contains(literals, at + 1);
        *at = '_';
        full_scores += score == 2;
        if (score > best_score) {
            best = at;
            best_score = score;
        }
    }
    *is_certain |= full_scores == 1;
    *best = '\0';
    return best + 1;
}

/* Cuts the template arguments off a class, and returns them. */
static const char *take_type(struct catalog *catalog, char *class)
{
    char *bracket = strchr(class, '<');
    const char *type = catalog_text(catalog, bracket);
    if (bracket)
        *bracket = '\0';
    return type;
}

static char *filter_for(struct gtest_name name, bool is_certain, bool has_parameter)
{
    g_autofree char *plain = g_strconcat(name.suite, name.type ? "/*." : ".", name.name, NULL);
    if (!is_certain) {
        g_free(plain);
        g_autofree char *stem = g_strconcat(name.suite, "_", name.name, NULL);
        plain = g_strdup(g_strdelimit(stem, "_", name.type ? '*' : '?'));
    }
    /* An instantiation puts its own name in front, unless that is empty. */
    if (has_parameter)
        return g_strdup_printf("%s/*:*/%s/*", plain, plain);
    return name.type ? g_strdup_printf("%s:*/%s", plain, plain) : g_steal_pointer(&plain);
}

static struct known_test *learn(struct gtest_names *names, const struct function *function)
{
    struct catalog *catalog = names->catalog;
    g_autofree char *class = class_of(function);
    bool has_parameter = g_hash_table_contains(names->parameterised, class);
    struct gtest_name result = {.type = take_type(catalog, class)};
    char *name = (char *)last_part(class, class + strlen(class));
    char *pattern = strstr(class, PATTERN_PREFIX);
    bool is_certain = true;
    if (pattern && name - pattern > (ptrdiff_t)strlen(PATTERN_PREFIX "_::")) {
        name[-(ptrdiff_t)strlen("_::")] = '\0';
        result.suite = catalog_text(catalog, pattern + strlen(PATTERN_PREFIX));
    } else if (g_pattern_match_simple("?*_?*" CLASS_SUFFIX, name)) {
        char *stem = name;
        stem[strlen(stem) - strlen(CLASS_SUFFIX)] = '\0';
        name = split(names, function->place.module, stem, &is_certain);
        result.suite = catalog_text(catalog, stem);
    }
    result.name = name;
    g_autofree char *filter =
        result.suite ? filter_for(result, is_certain, has_parameter) : g_strdup("*");
    g_autofree char *typed = g_strconcat(name, result.type, NULL);
    result.filter = catalog_text(catalog, filter);
    result.name = catalog_text(catalog, typed);
    return g_memdup2(&(struct known_test){result, has_parameter, 0}, sizeof(struct known_test));
}

struct gtest_name gtest_names_next(struct gtest_names *names, const struct function *function)
{
    struct known_test *known = g_hash_table_lookup(names->known, function);
    if (!known)
        g_hash_table_insert(names->known, (void *)function, known = learn(names, function));
    struct gtest_name result = known->name;
    if (known->has_parameter) {
        g_autofree char *instance = g_strdup_printf("%s/%u", result.name, known->runs++);
        result.name = catalog_text(names->catalog, instance);
    }
    return result;
}
