/* Paths and messages, built without libc, whose string functions the program may have replaced.
 * All of it is safe in a signal handler. */
#ifndef LIBTRACE_LINE_H
#define LIBTRACE_LINE_H

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Too large for a small stack. What does not fit is cut, which leaves a path
 * that the kernel refuses as too long. */
struct line {
    size_t length;
    char text[2 * PATH_MAX];
};

/* Both know %s, %lu and %lx. They return the text. */
const char *line_set(struct line *line, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
const char *line_add(struct line *line, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void line_add_byte(struct line *line, char byte);
/* From trace.bin, makes trace.NUMBER.bin. */
void line_set_numbered(struct line *path, const struct line *wanted, unsigned long number);

/* Puts the target of a symbolic link in `line`, which may hold the link's own path. */
bool line_read_link(struct line *line, const char *path);

enum {
    LINE_MOST_PARTS = 5
};

/* Writes "libtrace: " and the texts to stderr, as one line. Signals must be blocked. */
#define LINE_SAY(...) line_say((const char *const[]){__VA_ARGS__, NULL})
void line_say(const char *const *texts);

const char *line_error_text(long error);
size_t line_length(const char *text);
bool line_equal(const char *one, const char *other);
bool line_bytes_equal(const void *one, const void *other, size_t bytes);
/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
const char *line_after(const char *text, const char *prefix);
/* Reads digits of base 10 or 16, and returns where they end. */
const char *line_number(const char *text, unsigned base, uint64_t *value);

#endif
