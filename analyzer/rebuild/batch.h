/* Gathers a profile's rows, and hands them on some hundreds at a time. */
#ifndef ANALYZER_REBUILD_BATCH_H
#define ANALYZER_REBUILD_BATCH_H

#include "analyzer/rebuild/profile.h"

#include <string.h>

struct batch {
    profile_output *output;
    void *data;
    enum row_kind kind;
    size_t count;
    size_t used_words;
    int64_t words[1 << 14];
};

static inline void batch_init(struct batch *batch, profile_output *output, void *data)
{
    batch->output = output;
    batch->data = data;
    batch->kind = ROW_PATH;
    batch->count = batch->used_words = 0;
}

static inline void batch_flush(struct batch *batch)
{
    if (batch->count > 0)
        batch->output(batch->data, batch->kind, batch->words, batch->count);
    batch->count = batch->used_words = 0;
}

static inline void batch_add(struct batch *batch, enum row_kind kind, const void *row,
                             size_t size_bytes)
{
    size_t words = size_bytes / sizeof *batch->words;
    if (kind != batch->kind || batch->used_words + words > G_N_ELEMENTS(batch->words))
        batch_flush(batch);
    memcpy(batch->words + batch->used_words, row, size_bytes);
    batch->kind = kind;
    batch->used_words += words;
    batch->count++;
}

#endif
