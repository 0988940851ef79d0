/* The text trace as a source. text_reader.c reads its events, and
 * text_descriptions.c the lines that describe what they speak of. */
#ifndef FORMATS_IMPORT_TEXT_READER_H
#define FORMATS_IMPORT_TEXT_READER_H

#include "formats/import/importer.h"
#include "formats/import/text_syntax.h"

#define TEXT_LINE_FORM "a line reads 'TIME THREAD enter|leave|tailcall NAME'"

/* Takes the importer over, even if it fails. */
struct source *text_reader_open(const struct importer *importer, GError **error);

struct text_thread {
    struct imported_thread imported;
    const char *word;
};

struct text_label {
    const struct site *site;
    uint64_t first_line;
    size_t size_bytes;
    char text[];
};

enum {
    TEXT_RECENT_LABELS = 1 << 13
};

struct text_reader {
    struct importer importer;
    char line_end;
    uint64_t line_number;
    const char *line_stop; /* where the present line ends, blanks aside */
    uint64_t origin_ns;    /* taken off every time */
    /* By the word that the file has for them. */
    GHashTable *labels, *threads, *processes, *modules;
    struct text_thread *latest_thread;
    const struct text_label *recent_labels[TEXT_RECENT_LABELS]; /* by hash; spares `labels` */
};

/* "PATH: line N: ...", and false. */
bool text_reader_fail(const struct text_reader *reader, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* The same, for "PATH: line N: 'WORD' PROBLEM". */
bool text_reader_reject(const struct text_reader *reader, GError **error, const char *word,
                        const char *problem);
/* NULL at the end of the file, and at a line that cannot be read. */
char *text_reader_take_line(struct text_reader *reader);
bool text_reader_time(const struct text_reader *reader, const char *word, int64_t *at_ns,
                      GError **error);
struct text_thread *text_reader_add_thread(struct text_reader *reader, const char *word,
                                           uint32_t process);
struct text_label *text_reader_add_label(struct text_reader *reader, const char *text,
                                         const struct function *function);

bool text_read_description(struct text_reader *reader, char *line, GError **error);
bool text_census_count(const struct source *source, struct census *census);

#endif
