/* Writes the lines of a text trace, describing each thing before its first use. */
#ifndef FORMATS_IMPORT_TEXT_WRITER_H
#define FORMATS_IMPORT_TEXT_WRITER_H

#include "formats/import/text_syntax.h"

#include <stdio.h>

struct text_writer;

/* `describe` gives a function its names. */
struct text_writer *text_writer_new(const struct source *source, FILE *output,
                                    void (*describe)(void *data, struct function *function),
                                    void *data);
/* Describes what was not known when first used, and the anomalies. */
void text_writer_finish(struct text_writer *writer);
void text_writer_free(struct text_writer *writer);

/* Whether the thread's word and the times of its lines say all that is known of it. */
bool text_writer_is_plain(struct text_writer *writer, const struct thread *thread);
const char *text_writer_label(struct text_writer *writer, uint32_t function);
/* `operands` may be NULL. */
void text_writer_event(struct text_writer *writer, const struct thread *thread, int64_t at_ns,
                       enum text_keyword keyword, const char *operands);

#endif
