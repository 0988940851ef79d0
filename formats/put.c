/* What of put.h is not inline: chiefly users' text, appended so that it stays text. */
#include "formats/put.h"

#include "formats/text.h"

#include <jansson.h>

/* clang-format off */
#define ONES(head) \
    head "0" head "1" head "2" head "3" head "4" head "5" head "6" head "7" head "8" head "9"
#define TENS(head) \
    ONES(head "0") ONES(head "1") ONES(head "2") ONES(head "3") ONES(head "4") \
    ONES(head "5") ONES(head "6") ONES(head "7") ONES(head "8") ONES(head "9")

const char put_triples[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
                           TENS("5") TENS("6") TENS("7") TENS("8") TENS("9") "  ";
/* clang-format on */

char *put_many_digits_at(char *at, uint64_t value)
{
    uint64_t millions[3]; /* groups of six digits, from the last */
    size_t count = 0;
    for (; value >= 1000000; value /= 1000000)
        millions[count++] = value % 1000000;
    at = put_few_digits_at(at, value);
    while (count-- > 0)
        at = put_triple_at(put_triple_at(at, millions[count] / 1000), millions[count]);
    return at;
}

void put_free(void *text)
{
    if (text)
        g_string_free(text, TRUE);
}

void put_json(GString *text, const char *words)
{
    g_autofree char *valid = text_valid(words);
    json_t *string = json_string(valid);
    g_autofree char *json = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    g_autofree char *inert = text_inert_json(json);
    /* "</" would end a script element of a page that embeds the export. */
    for (const char *at = inert; *at; at++) {
        if (at[0] == '<' && at[1] == '/')
            put(text, "\\u003c");
        else
            put_bytes(text, at, 1);
    }
}

void put_inert(GString *text, const char *words)
{
    g_autofree char *inert = text_inert(words);
    put(text, inert);
}
