/* Escapes, measures and shortens text; prints and reads numbers with units. */
#include "formats/text.h"

#include "libtrace/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool steers_terminal(gunichar character)
{
    bool reorders = (character >= 0x2028 && character <= 0x202e) ||
                    (character >= 0x2066 && character <= 0x2069);
    return g_unichar_iscntrl(character) || reorders;
}

static char *escape(const char *text, bool controls_too)
{
    GString *result = g_string_sized_new(strlen(text));
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(character) || (controls_too && steers_terminal(character))) {
            g_string_append_printf(result, "\\x%02x", (unsigned char)*text++);
        } else {
            g_string_append_unichar(result, character);
            text = g_utf8_next_char(text);
        }
    }
    return g_string_free(result, FALSE);
}

char *text_valid(const char *text)
{
    return g_utf8_validate(text, -1, NULL) ? g_strdup(text) : escape(text, false);
}

char *text_inert(const char *text)
{
    return escape(text, true);
}

char *text_inert_json(const char *json)
{
    GString *result = g_string_sized_new(strlen(json));
    for (; *json; json = g_utf8_next_char(json)) {
        gunichar character = g_utf8_get_char(json);
        if (steers_terminal(character))
            g_string_append_printf(result, "\\u%04x", character);
        else
            g_string_append_unichar(result, character);
    }
    return g_string_free(result, FALSE);
}

char *text_shell_word(const char *text)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%";
    return *text && !text[strspn(text, plain)] ? g_strdup(text) : g_shell_quote(text);
}

void text_append_options(GString *line, const char *option, char *const *values)
{
    for (; values && *values; values++) {
        g_autofree char *word = text_shell_word(*values);
        g_string_append_printf(line, " %s %s", option, word);
    }
}

char *text_hexadecimal(GBytes *bytes)
{
    if (!bytes)
        return NULL;
    size_t size_bytes = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size_bytes);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < size_bytes; i++)
        g_string_append_printf(text, "%02x", data[i]);
    return g_string_free(text, FALSE);
}

GBytes *text_parse_hexadecimal(const char *digits)
{
    size_t size_bytes = strlen(digits) / 2;
    if (strspn(digits, "0123456789abcdefABCDEF") != size_bytes * 2 || digits[size_bytes * 2])
        return NULL;
    uint8_t *data = g_malloc(size_bytes);
    for (size_t i = 0; i < size_bytes; i++)
        data[i] = (uint8_t)(g_ascii_xdigit_value(digits[2 * i]) * 16 +
                            g_ascii_xdigit_value(digits[2 * i + 1]));
    return g_bytes_new_take(data, size_bytes);
}

static void drop_byte_order_mark(GString *bytes)
{
    bool is_utf16 =
        g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
    gsize size_bytes = 0;
    g_autofree char *utf8 = is_utf16 ? g_convert(bytes->str, (gssize)bytes->len, "UTF-8", "UTF-16",
                                                 NULL, &size_bytes, NULL)
                                     : NULL;
    if (utf8)
        g_string_append_len(g_string_truncate(bytes, 0), utf8, (gssize)size_bytes);
    else if (g_str_has_prefix(bytes->str, "\ufeff"))
        g_string_erase(bytes, 0, strlen("\ufeff"));
}

GPtrArray *text_split_lines(GString *bytes, bool *is_text)
{
    drop_byte_order_mark(bytes);
    *is_text = strlen(bytes->str) == bytes->len;
    char separator = memchr(bytes->str, '\n', bytes->len) ? '\n' : '\r';
    GPtrArray *lines = g_ptr_array_new();
    for (char *line = bytes->str, *end = line + bytes->len; line < end;) {
        char *newline = memchr(line, separator, (size_t)(end - line));
        char *stop = newline ? newline : end;
        g_ptr_array_add(lines, line);
        for (*stop = '\0'; stop > line && stop[-1] == '\r'; stop--)
            stop[-1] = '\0';
        line = newline ? newline + 1 : end;
    }
    return lines;
}

static size_t character_width(const char *at)
{
    if ((unsigned char)*at < 0x80)
        return 1;
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

char *text_shortened(const char *text, size_t width)
{
    if (text_width(text) <= width)
        return g_strdup(text);
    /* The end of a qualified name or a path tells the most. */
    size_t used = 1;
    const char *head = text;
    for (; used + character_width(head) <= (width + 2) / 3; head = g_utf8_next_char(head))
        used += character_width(head);
    const char *tail = text + strlen(text);
    while (used + character_width(g_utf8_prev_char(tail)) <= width) {
        tail = g_utf8_prev_char(tail);
        used += character_width(tail);
    }
    return g_strdup_printf("%.*s…%s", (int)(head - text), text, tail);
}

static const struct {
    const char *name;
    double length_ns;
} units[] = {
    {"ns", 1},
    {"us", 1e3},
    {"ms", 1e6},
    {"s", 1e9},
};

struct number_text text_duration(int64_t duration_ns)
{
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) &&
           fabs((double)duration_ns) >= 999.5 * units[unit].length_ns)
        unit++;
    double value = (double)duration_ns / units[unit].length_ns;
    int decimals = unit ? (fabs(value) < 99.95) + (fabs(value) < 9.995) : 0;
    struct number_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit].name);
    return result;
}

struct number_text text_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct number_text result = {0};
    char *at = result.text;
    for (int i = 0; i < length; i++) {
        if (i > (count < 0) && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return result;
}

bool text_parse_duration(const char *text, int64_t *duration_ns)
{
    return quantity_parse_duration(text, (uint64_t *)duration_ns);
}
