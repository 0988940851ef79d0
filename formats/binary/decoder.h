/* Turns one stream's chunks into events. The reader decides which stream runs when. */
#ifndef FORMATS_BINARY_DECODER_H
#define FORMATS_BINARY_DECODER_H

#include "formats/binary/sites.h"

/* A thread's own stack or a fiber's, as far as it has been read. */
struct lane {
    uint64_t stack;
    struct thread *thread;
    uint64_t next_turn; /* once nothing runs on it */
    uint64_t ticks;     /* of its last event */
    bool is_known;      /* the machine has its true stack; records are skipped until it does */
    bool has_ended;
    bool lacks_notes; /* some were not read, which no event has said yet */
};

/* No one step makes more events than this. */
enum {
    EVENT_QUEUE_SIZE = 6
};

struct event_queue {
    struct event
        *first; /* stands for events[0]: most steps make one, straight for the reader's caller */
    struct event events[EVENT_QUEUE_SIZE];
    unsigned count;
    unsigned taken;
};

struct decoder {
    struct layout *layout;
    struct sites *sites;
    const struct stream *stream;
    struct event_queue *queue;
    const struct source_scope *scope; /* NULL: read all */

    struct lane *lane; /* NULL while it waits for the one below */
    bool wants_lane;
    uint64_t wanted_stack;
    uint64_t turn;
    bool joins_midway; /* the start of that turn was not read */

    size_t next_chunk;
    uint64_t next_sequence;
    const struct chunk_entry *entry; /* being read, or NULL */
    struct chunk chunk;
    struct record_run run;
    GArray *slots;    /* holds the run's sites */
    bool offered_run; /* the machine has had its go at the record at run.at */
    uint64_t frames_stated;
    uint64_t frames_due;
    int64_t skipped_calls;
    bool was_cut_short; /* by the scope */

    bool has_states;       /* the stream tells when its thread was off the CPU */
    GBytes *last_switches; /* those after its last record, once that is read */
    size_t last_switches_read;
};

enum decoder_state {
    DECODER_RUNNING,
    DECODER_WANTS_LANE, /* give it `wanted_stack` for `turn` before the next step */
    DECODER_DONE,
};

struct decoder *decoder_new(struct sites *sites, const struct stream *stream,
                            struct event_queue *queue, const struct source_scope *scope);
void decoder_free(struct decoder *decoder);

/* Adds events to the queue, which must be empty. Leaves `lane` to the caller to take away. */
enum decoder_state decoder_step(struct decoder *decoder);
void decoder_take_lane(struct decoder *decoder, struct lane *lane);

static inline struct event *event_queue_add(struct event_queue *queue, enum event_kind kind,
                                            const struct lane *lane, int64_t at_ns)
{
    struct event *event = queue->count == 0 ? queue->first : &queue->events[queue->count];
    queue->count++;
    *event = (struct event){.kind = kind, .thread = lane->thread->id, .at_ns = at_ns};
    return event;
}

/* The rest are for the readers of records. */

static inline int64_t decoder_now_ns(const struct decoder *decoder)
{
    return tick_scale_ns(&decoder->run.scale, decoder->run.ticks);
}

static inline struct event *decoder_emit(struct decoder *decoder, enum event_kind kind)
{
    return event_queue_add(decoder->queue, kind, decoder->lane, decoder_now_ns(decoder));
}

static inline void decoder_want_lane(struct decoder *decoder, uint64_t stack, uint64_t turn,
                                     bool joins_midway)
{
    decoder->wants_lane = true;
    decoder->wanted_stack = stack;
    decoder->turn = turn;
    decoder->joins_midway = joins_midway;
    decoder->frames_due = decoder->frames_stated = 0;
}

#endif
