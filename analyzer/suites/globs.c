/* Takes --test, --setup and --teardown, and remembers them in the database. */
#include "analyzer/suites/globs.h"

#include "analyzer/store/meta.h"

static const char *const keys[TEST_PHASES] = {"setup_globs", "test_globs", "teardown_globs"};

void test_globs_add_options(struct test_globs *globs, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"test", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &globs->of_phase[TEST_BODY],
         "Each call of these functions is a test", "GLOB"},
        {"setup", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &globs->of_phase[TEST_SETUP],
         "These prepare the tests that follow them", "GLOB"},
        {"teardown", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &globs->of_phase[TEST_TEARDOWN],
         "These clean up after the tests before them", "GLOB"},
        {0},
    };
    g_option_context_add_main_entries(options, entries, NULL);
}

bool test_globs_are_empty(const struct test_globs *globs)
{
    return !globs->of_phase[TEST_SETUP] && !globs->of_phase[TEST_BODY] &&
           !globs->of_phase[TEST_TEARDOWN];
}

void test_globs_save(const struct test_globs *globs, sqlite3 *database, GError **error)
{
    for (int phase = 0; phase < TEST_PHASES; phase++) {
        g_autofree char *lines =
            globs->of_phase[phase] ? g_strjoinv("\n", globs->of_phase[phase]) : NULL;
        meta_set_text(database, keys[phase], lines, error);
    }
}

struct test_globs test_globs_load(sqlite3 *database)
{
    struct test_globs globs = {.are_remembered = true};
    g_autoptr(GError) error = NULL;
    for (int phase = 0; database && phase < TEST_PHASES; phase++) {
        g_autofree char *lines = meta_text(database, keys[phase], &error);
        globs.of_phase[phase] = lines ? g_strsplit(lines, "\n", -1) : NULL;
    }
    return globs;
}

void test_globs_clear(struct test_globs *globs)
{
    for (int phase = 0; phase < TEST_PHASES; phase++)
        g_strfreev(globs->of_phase[phase]);
}
