/* Lines for people to read. Whatever is printed here is made printable first. */
#ifndef ANALYZER_REPORT_TERMINAL_H
#define ANALYZER_REPORT_TERMINAL_H

#include <glib.h>
#include <stdbool.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_ALARM,
};

/* COLUMNS, or the width of the terminal that stdout is; else SIZE_MAX. */
size_t terminal_width(void);

/* Prints a text that is printable already; in its style only on a terminal, without NO_COLOR. */
void terminal_put(enum style style, const char *text);

/* A paragraph on stdout, broken between words. Later lines are indented like the first. */
void terminal_say(enum style style, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One line on stderr, after "tranalyze: ". */
void terminal_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
