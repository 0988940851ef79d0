/* Begins chunks and writes them to the file. Signals must be blocked. */
#ifndef LIBTRACE_CHUNK_H
#define LIBTRACE_CHUNK_H

#include "libtrace/recorder.h"

/* Leaves the recorder open with room for a commit, unless it is losing or quiet. */
void chunk_make_room(struct recorder *recorder);

/* Writes the chunk, if one is begun, and leaves the recorder closed, or losing. */
void chunk_retire(struct recorder *recorder);

/* States the stack in use, unless this chunk has or it is too large to repeat so soon. */
void chunk_state_stack(struct recorder *recorder);

/* Each takes effect at the thread's upkeep_ticks, which may lie in the past. A pause also covers
 * so many ticks before that. */
void chunk_pause(struct recorder *recorder, uint64_t earlier_ticks);
void chunk_resume(struct recorder *recorder);

void chunk_put_gap(struct recorder *recorder, enum trace_gap cause, uint64_t from_ticks,
                   uint64_t to_ticks);

#endif
