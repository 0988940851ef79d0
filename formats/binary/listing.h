/* Walks a trace's blocks, and enters each in the index as a chunk, a description or damage. */
#ifndef FORMATS_BINARY_LISTING_H
#define FORMATS_BINARY_LISTING_H

#include "formats/binary/index.h"
#include "formats/binary/timing.h"

/* For a file that is growing. Comes before the other blocks are listed, so that every chunk that
 * was written before a copied one is among them. */
void listing_copy_live_buffers(struct trace_index *index, struct timing *timing);

void listing_add_blocks(struct trace_index *index, struct timing *timing);

#endif
