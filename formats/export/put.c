/* Appends users' text so that it stays text. */
#include "formats/export/put.h"

#include "formats/text.h"

#include <jansson.h>

static int append(const char *bytes, size_t size_bytes, void *text)
{
    /* "</" would end a script element of a page that embeds the export. */
    for (size_t i = 0; i < size_bytes; i++) {
        if (bytes[i] == '<' && i + 1 < size_bytes && bytes[i + 1] == '/')
            put(text, "\\u003c");
        else
            put_bytes(text, &bytes[i], 1);
    }
    return 0;
}

void put_json(GString *text, const char *words)
{
    g_autofree char *valid = text_valid(words);
    json_t *string = json_string(valid);
    json_dump_callback(string, append, text, JSON_ENCODE_ANY);
    json_decref(string);
}

void put_inert(GString *text, const char *words)
{
    g_autofree char *inert = text_inert(words);
    put(text, inert);
}
