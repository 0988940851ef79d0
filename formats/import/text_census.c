/* Counts the words that a text trace has for functions and threads. A line that makes no sense
 * is left to the reader. */
#include "formats/import/text_reader.h"

#include <string.h>

static void count_word(GHashTable *set, const char *word)
{
    if (word && *word)
        census_add(set, word, strlen(word));
}

static void count_description(struct census *census, char *rest)
{
    const char *subject = text_take_word(&rest);
    if (g_ascii_strcasecmp(subject, text_descriptions[TEXT_FUNCTION].subject) == 0)
        count_word(census->functions, text_take_value(&rest));
    else if (g_ascii_strcasecmp(subject, text_descriptions[TEXT_THREAD].subject) == 0)
        count_word(census->threads, text_take_value(&rest));
}

static void count_event(struct census *census, char *rest)
{
    text_take_word(&rest);
    count_word(census->threads, text_take_word(&rest));
    enum text_keyword keyword = text_find_keyword(text_take_word(&rest));
    if (keyword == TEXT_INHERIT)
        text_take_word(&rest);
    if (keyword <= TEXT_INHERIT)
        count_word(census->functions, rest);
}

bool text_census_count(const struct source *source, struct census *census)
{
    const struct text_reader *reader = (const struct text_reader *)source;
    g_autofree struct text_reader *ahead = g_new0(struct text_reader, 1);
    ahead->line_end = reader->line_end;
    g_autofree char *window G_GNUC_UNUSED =
        importer_look_ahead(&reader->importer, census->offset, &ahead->importer);
    for (char *line;
         census->offset < census->pause_offset && (line = text_reader_take_line(ahead));) {
        census->offset = importer_offset(&ahead->importer);
        if (g_ascii_isalpha(*line))
            count_description(census, line);
        else if (g_ascii_isdigit(*line))
            count_event(census, line);
    }
    return census->offset >= census->pause_offset;
}
