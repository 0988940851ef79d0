/* The part of the decoder that reads notes and a thread's states. */
#ifndef FORMATS_BINARY_NOTES_H
#define FORMATS_BINARY_NOTES_H

#include "formats/binary/decoder.h"

/* Each fails the payload if it makes no sense. */
void notes_read(struct decoder *decoder, struct cursor *payload);
void notes_read_state(struct decoder *decoder, struct cursor *payload);

/* Does nothing for a stream that tells no states. */
void notes_emit_state(struct decoder *decoder, enum trace_state state);

/* The states are not recorded from then on, which may be before the present record. */
void notes_end_states(struct decoder *decoder, uint64_t ticks);

/* After the stream's last record. False once no switch is left. */
bool notes_read_last_switch(struct decoder *decoder);

#endif
