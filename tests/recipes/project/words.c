/* The static library. */
#include "parts.h"

static int is_blank(char letter)
{
    return letter == ' ';
}

int count_words(const char *text)
{
    int words = 1;
    for (; *text; text++)
        words += is_blank(*text);
    return words;
}
