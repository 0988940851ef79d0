/* Prints the lines of a replay for people. */
#ifndef ANALYZER_CALLS_OUTLINE_H
#define ANALYZER_CALLS_OUTLINE_H

#include "analyzer/calls/fold.h"
#include "analyzer/calls/trace_input.h"

struct outline;

struct outline *outline_new(const struct trace_input *input);
/* A fold_output. */
void outline_print(void *outline, const struct folded_line *line);
void outline_free(struct outline *outline);
typedef struct outline Outline;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

#endif
