/* Reads a source, once or twice, and applies the rules to its events. */
#include "analyzer/rebuild/machine.h"

#include "analyzer/rebuild/rules.h"
#include "formats/binary/records.h"
#include "formats/census.h"

/* A step ends once it has taken either. */
enum {
    EVENTS_PER_STEP = 1024,
    RECORD_BYTES_PER_STEP = 16384,
};

struct machine {
    struct source *source;
    struct source_scope scope;
    struct sink *sink;
    struct rules rules;
};

static void begin_real_reading(struct machine *machine)
{
    rules_begin_real_reading(&machine->rules, machine->sink);
    machine->source->catalog->muted = false;
    /* Adopted frames are open from the first record, so a seek would miss their ends. */
    if (g_hash_table_size(machine->rules.first_stacks) > 0)
        machine->scope.from_ns = 0;
    machine->source->start(machine->source, &machine->scope);
}

bool machine_step(struct machine *machine, GError **error)
{
    struct source *source = machine->source;
    if (!census_check_catalog(source, error))
        return false;
    if (census_is_due(source, machine->rules.live_threads))
        return census_step(source, error);
    struct event event = {0};
    size_t record_bytes = 0;
    for (int count = 0; count < EVENTS_PER_STEP && record_bytes < RECORD_BYTES_PER_STEP; count++) {
        GError *problem = NULL;
        if (!source->next(source, &event, &problem)) {
            if (problem)
                g_propagate_error(error, problem);
            if (problem || !census_check_catalog(source, error) || !machine->rules.is_first_reading)
                return false;
            begin_real_reading(machine);
            return true;
        }
        const uint8_t *records = event.kind == EVENT_RECORDS ? event.run->at : NULL;
        if (!rules_apply(&machine->rules, &event))
            return error_fail(error, "%s: a thread has %d calls open at once, which is the limit",
                              source->path, MACHINE_MAX_DEPTH);
        record_bytes += records ? (size_t)(event.run->at - records) : 0;
    }
    return true;
}

struct machine *machine_new(struct source *source, const struct source_scope *scope,
                            struct sink *sink)
{
    struct machine *machine = g_new(struct machine, 1);
    *machine = (struct machine){
        .source = source,
        .scope = scope ? *scope : (struct source_scope){0},
        .sink = sink,
    };
    rules_init(&machine->rules, source->catalog);
    if (source->may_underflow) {
        source->catalog->muted = true;
        source->start(source, &(struct source_scope){0});
    } else {
        begin_real_reading(machine);
    }
    return machine;
}

double machine_progress(const struct machine *machine)
{
    const struct source *source = machine->source;
    double done = MIN((double)source->done_bytes / (double)MAX(source->total_bytes, 1), 1.0);
    if (!source->may_underflow)
        return done;
    return (done + (machine->rules.is_first_reading ? 0 : 1)) / 2;
}

void machine_free(struct machine *machine)
{
    rules_clear(&machine->rules);
    machine->rules.catalog->muted = false;
    g_free(machine);
}

bool machine_run(struct source *source, const struct source_scope *scope, struct sink *sink,
                 GError **error)
{
    g_autoptr(Machine) machine = machine_new(source, scope, sink);
    GError *problem = NULL;
    while (machine_step(machine, &problem))
        continue;
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}
