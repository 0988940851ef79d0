/* Ranks names by how few edits make a word appear somewhere in them, so that a
 * typing slip and a missing namespace are both forgiven. */
#include "analyzer/select/nearest.h"

#include <string.h>

enum {
    MOST_SUGGESTED = 5,
    MOST_COMPARED_BYTES = 64,
};

struct candidate {
    const char *text;
    size_t edits;
};

/* Edit distance to the best-fitting part of `text`; swapping two neighbours is one edit. */
static size_t edits_to_find(const char *word, size_t length, const char *text)
{
    size_t columns[3][MOST_COMPARED_BYTES + 1] = {0};
    for (size_t i = 0; i <= length; i++)
        columns[0][i] = i;
    size_t least = length;
    char previous = 0;
    for (size_t j = 1; text[j - 1]; j++) {
        size_t *now = columns[j % 3];
        const size_t *last = columns[(j + 2) % 3], *before_last = columns[(j + 1) % 3];
        char letter = g_ascii_tolower(text[j - 1]);
        for (size_t i = 1; i <= length; i++) {
            size_t skipping = MIN(now[i - 1], last[i]) + 1;
            now[i] = MIN(skipping, last[i - 1] + (word[i - 1] != letter));
            if (i > 1 && word[i - 1] == previous && word[i - 2] == letter)
                now[i] = MIN(now[i], before_last[i - 2] + 1);
        }
        least = MIN(least, now[length]);
        previous = letter;
    }
    return least;
}

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    if (left->edits != right->edits)
        return left->edits < right->edits ? -1 : 1;
    size_t left_length = strlen(left->text), right_length = strlen(right->text);
    if (left_length != right_length)
        return left_length < right_length ? -1 : 1;
    return strcmp(left->text, right->text);
}

char *nearest_list(const char *word, const GPtrArray *known, const char *prefix)
{
    char letters[MOST_COMPARED_BYTES];
    size_t length = 0;
    for (; *word && length < sizeof letters; word++) {
        if (*word != '*')
            letters[length++] = g_ascii_tolower(*word);
    }
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    for (guint i = 0; i < known->len; i++) {
        struct candidate candidate = {known->pdata[i],
                                      edits_to_find(letters, length, known->pdata[i])};
        if (candidate.edits <= length / 3)
            g_array_append_val(near, candidate);
    }
    if (near->len == 0)
        return NULL;
    g_array_sort(near, compare_candidates);

    GString *list = g_string_new(NULL);
    const struct candidate *first = &g_array_index(near, struct candidate, 0);
    for (guint i = 0, listed = 0; i < near->len && listed < MOST_SUGGESTED; i++) {
        if (first[i].edits > first->edits + 1)
            break;
        if (i == 0 || strcmp(first[i].text, first[i - 1].text) != 0)
            g_string_append_printf(list, "%s%s%s", listed++ ? ", " : "", prefix, first[i].text);
    }
    return g_string_free(list, FALSE);
}
