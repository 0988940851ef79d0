/* Blanks and case in what users type. It calls nothing, and no locale changes it. */
#ifndef LIBTRACE_WORDS_H
#define LIBTRACE_WORDS_H

#include <stdbool.h>
#include <stddef.h>

static inline bool words_is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline bool words_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline const char *words_skip_blanks(const char *text)
{
    while (words_is_blank(*text))
        text++;
    return text;
}

/* What follows the lower-case `word` if `text` starts with it in either case; otherwise NULL. */
static inline const char *words_after(const char *text, const char *word)
{
    for (; *word; text++, word++)
        if (*text != *word && (*text < 'A' || *text > 'Z' || *text - 'A' + 'a' != *word))
            return NULL;
    return text;
}

/* Whether `text` is that word, with nothing but blanks around it. */
static inline bool words_equal(const char *text, const char *word)
{
    const char *rest = words_after(words_skip_blanks(text), word);
    return rest && !*words_skip_blanks(rest);
}

#endif
