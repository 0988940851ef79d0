/* Appends users' text so that it stays text. */
#include "formats/export/put.h"

#include "formats/text.h"

#include <jansson.h>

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
