/* Turns a symbol into the name that gcc would match, and that into words. */
#include "analyzer/advise/gcc_names.h"

#include "analyzer/symbols/names.h"

#include <stdbool.h>
#include <string.h>

#define OPERATOR "operator"

char *gcc_name_of(const char *symbol)
{
    g_autofree char *stem = g_strndup(symbol, names_stem_bytes(symbol));
    char *name = names_qualified(stem);
    return name ? name : g_steal_pointer(&stem);
}

static bool is_identifier(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool is_operator(const char *name, const char *at)
{
    return g_str_has_prefix(at, OPERATOR) && !is_identifier(at[strlen(OPERATOR)]) &&
           (at == name || !is_identifier(at[-1]));
}

static void add_word(GPtrArray *words, const char *start, const char *end)
{
    g_autofree char *word = g_strndup(start, (size_t)(end - start));
    if (word[strspn(word, ":")])
        g_ptr_array_add(words, g_steal_pointer(&word));
}

GPtrArray *gcc_name_words(const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    /* gcc writes "main()::", where the symbol has no parameters to show. */
    const char *start = g_str_has_prefix(name, "main::") ? name + strlen("main") : name;
    const char *at = start;
    for (int depth = 0; *at; at++) {
        if (depth == 0 && is_operator(name, at)) {
            at += strlen(OPERATOR);
            at += g_str_has_prefix(at, "[]") ? 2 : strspn(at, "+-*/%=");
            break;
        }
        if (depth == 0 && (is_identifier(*at) || strchr(":~", *at)))
            continue;
        if (depth == 0)
            add_word(words, start, at);
        if (depth == 0 && g_str_has_prefix(at, "{lambda"))
            g_ptr_array_add(words, g_strdup("lambda"));
        if (strchr("<({[", *at))
            depth++;
        else if (strchr(">)}]", *at) && depth > 0)
            depth--;
        start = at + 1;
    }
    add_word(words, start, at);
    return words;
}
