/* Reads unified diffs, as git and diff -u write them. */
#ifndef FORMATS_DIFF_H
#define FORMATS_DIFF_H

#include "formats/error.h"

#include <stdint.h>

/* Adjacent lines that were removed, added or both. */
struct diff_edit {
    uint32_t line;    /* of the old file: the first removed, or the one that the added precede */
    uint32_t removed; /* how many */
    GString *lines;   /* each with its "-" or "+", and a newline */
    guint hunk;
};

struct diff_file {
    char *path;           /* the old one, if there is one; without git's "a/" and the like */
    const char *as_whole; /* why its lines do not tell the change ("is new", ...), or NULL */
    GArray *edits;
    GPtrArray *hunks; /* of GString: each one's heading and lines */
};

/* A GPtrArray of struct diff_file; empty only for a blank text. "-" is standard input. */
GPtrArray *diff_read(const char *path, GError **error);
GPtrArray *diff_parse(const char *text, size_t size_bytes, const char *name, GError **error);

#endif
