/* Reads "ctest --show-only=json-v1", and judges each test by its command. */
#include "analyzer/reach/ctest.h"

#include "analyzer/report/terminal.h"

#include <jansson.h>
#include <string.h>

static char *build_folder_of(const char *program)
{
    g_autofree char *folder = g_path_get_dirname(program);
    while (g_path_is_absolute(folder) && strcmp(folder, "/") != 0) {
        g_autofree char *cache = g_build_filename(folder, "CMakeCache.txt", NULL);
        if (g_file_test(cache, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        g_autofree char *inner = folder;
        folder = g_path_get_dirname(inner);
    }
    return NULL;
}

static json_t *list_tests(const char *folder)
{
    const char *command[] = {"ctest", "--show-only=json-v1", NULL};
    g_autofree char *text = NULL;
    g_spawn_sync(folder, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, &text, NULL, NULL, NULL);
    return text ? json_loads(text, 0, NULL) : NULL;
}

static bool names_one_of(const char *word, char *const *programs)
{
    const char *slash = strrchr(word, '/');
    for (; *programs; programs++) {
        const char *last = strrchr(*programs, '/');
        if (strcmp(slash ? slash + 1 : word, last ? last + 1 : *programs) == 0)
            return true;
    }
    return false;
}

static bool matches_one_of(const char *name, char *const *patterns)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, name))
            return true;
    return false;
}

/* A command that names no traced program may be a script that runs any of them. */
static bool may_run_chosen(const json_t *command, const struct ctest_question *question)
{
    static const char filter[] = "--gtest_filter=";
    bool names_program = false, names_chosen = false;
    for (size_t i = 0; i < json_array_size(command); i++) {
        const char *word = json_string_value(json_array_get(command, i));
        if (!word)
            continue;
        if (g_str_has_prefix(word, filter) && !strpbrk(word + strlen(filter), "*?:-"))
            return matches_one_of(word + strlen(filter), question->gtest_patterns);
        names_program |= names_one_of(word, question->programs);
        names_chosen |= names_one_of(word, question->chosen_programs);
    }
    return names_chosen || !names_program;
}

char **ctest_names(const struct ctest_question *question)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *unknown = NULL;
    for (char *const *program = question->chosen_programs; *program; program++) {
        char *folder = build_folder_of(*program);
        if (folder && !g_hash_table_add(asked, folder))
            continue;
        json_auto_t *listing = folder ? list_tests(folder) : NULL;
        const json_t *tests = json_object_get(listing, "tests");
        if (json_array_size(tests) == 0)
            unknown = *program;
        for (size_t i = 0; i < json_array_size(tests); i++) {
            const json_t *test = json_array_get(tests, i);
            const char *name = json_string_value(json_object_get(test, "name"));
            if (name && may_run_chosen(json_object_get(test, "command"), question))
                g_strv_builder_add(names, name);
        }
    }
    if (unknown)
        terminal_warn("CTest lists no tests in a build folder that holds %s, so its tests are "
                      "taken to be named after their functions or programs",
                      unknown);
    return g_strv_builder_end(names);
}
