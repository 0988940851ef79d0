/* Where a command's -o goes. A file appears whole or not at all. */
#ifndef ANALYZER_EXPORT_OUTPUT_FILE_H
#define ANALYZER_EXPORT_OUTPUT_FILE_H

#include "analyzer/report/report.h"
#include "analyzer/store/draft.h"

/* Starts as all zero. */
typedef struct output_file {
    const char *name; /* for messages */
    int descriptor;   /* the writer's to close, before it publishes */
    bool must_last;   /* it is on the disk before it has its name */
    struct draft draft;
} OutputFile;

/* `path` is NULL or "-" for standard output. Refuses the inputs of the reports, which are
 * open, and any other trace or database. The file is no more readable than any of those inputs. */
bool output_file_open(struct output_file *file, const char *path, const struct report *reports,
                      size_t count, GError **error);
/* The same with no checks of what is there. `path` names a regular file or nothing. */
bool output_file_begin(struct output_file *file, const char *path, mode_t mode, GError **error);
bool output_file_publish(struct output_file *file, GError **error);
/* Writes the whole content, closes the descriptor and publishes. */
bool output_file_fill(struct output_file *file, const void *content, size_t size_bytes,
                      GError **error);
/* Deletes what was not published. */
void output_file_clear(struct output_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputFile, output_file_clear)

#endif
