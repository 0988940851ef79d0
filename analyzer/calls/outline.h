/* Prints the lines of a replay for people. */
#ifndef ANALYZER_CALLS_OUTLINE_H
#define ANALYZER_CALLS_OUTLINE_H

#include "analyzer/calls/fold.h"
#include "analyzer/calls/trace_input.h"

struct outline;

struct outline *outline_new(const struct trace_input *input);
/* A fold_output. */
void outline_print(void *outline, const struct folded_line *line);
/* Prints what is left, and frees it. */
void outline_finish(struct outline *outline);

#endif
