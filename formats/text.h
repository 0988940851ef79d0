/* Users' text, made safe to store and to show; and numbers as people read them. */
#ifndef FORMATS_TEXT_H
#define FORMATS_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A copy in which each byte that is not UTF-8 is written as \xNN. */
char *text_valid(const char *text);

/* The same, and control characters too, so that it is one inert line on a terminal. */
char *text_inert(const char *text);

/* A copy of a valid line of JSON that means the same, with such characters as \uNNNN. */
char *text_inert_json(const char *json);

/* A copy quoted for a shell, if it needs to be. */
char *text_shell_word(const char *text);

/* Appends " OPTION VALUE" for each of the NULL-ended `values`, if any, as a shell would take it. */
void text_append_options(GString *line, const char *option, char *const *values);

/* Two digits a byte; NULL for NULL. */
char *text_hexadecimal(GBytes *bytes);
/* The reverse. NULL unless it is all pairs of digits. */
GBytes *text_parse_hexadecimal(const char *digits);

/* The lines of a file as editors save it: with LF, CRLF or only CR, and with a byte-order mark,
 * which may say UTF-16. They are cut out of `bytes`, which becomes UTF-8.
 * *is_text is false if it holds a NUL, which then hides the rest of its line. */
GPtrArray *text_split_lines(GString *bytes, bool *is_text);

/* How many columns of a terminal a printable text takes. */
size_t text_width(const char *text);

/* A copy of a printable text that takes at most `width` columns: its middle gives way. */
char *text_shortened(const char *text, size_t width);

/* Returned by value, so that `text_duration(ns).text` can be an argument. */
struct number_text {
    char text[32];
};

struct number_text text_duration(int64_t duration_ns); /* "1.25 ms" */
struct number_text text_count(int64_t count);          /* "1,250,000" */

/* Reads "1.5s", "20 ms", "3us", "0" and the like. False if it is no time, or has no unit. */
bool text_parse_duration(const char *text, int64_t *duration_ns);

#endif
