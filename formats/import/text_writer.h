/* Writes the lines of a text trace, describing each thing before its first use. */
#ifndef FORMATS_IMPORT_TEXT_WRITER_H
#define FORMATS_IMPORT_TEXT_WRITER_H

#include "formats/import/text_syntax.h"

#include <stdio.h>
#include <string.h>

struct text_writer;

/* What follows a line's keyword. Its length is kept, since a C++ name may be thousands of bytes. */
struct text_operands {
    const char *text;
    size_t size_bytes;
};

#define TEXT_NO_OPERANDS ((struct text_operands){0})

static inline struct text_operands text_operands_of(const char *text)
{
    return (struct text_operands){text, strlen(text)};
}

/* `describe` gives a function its names. */
struct text_writer *text_writer_new(const struct source *source, FILE *output,
                                    void (*describe)(void *data, struct function *function),
                                    void *data);
/* Describes what was not known when first used, and the anomalies. */
void text_writer_finish(struct text_writer *writer);
void text_writer_free(struct text_writer *writer);

/* Whether the thread's word and the times of its lines say all that is known of it. */
bool text_writer_is_plain(struct text_writer *writer, const struct thread *thread);
struct text_operands text_writer_label(struct text_writer *writer, uint32_t function);
void text_writer_event(struct text_writer *writer, const struct thread *thread, int64_t at_ns,
                       enum text_keyword keyword, struct text_operands operands);

#endif
