/* Joins a narrowing's scope with a sink's own. */
#include "analyzer/calls/reading.h"

#include "analyzer/rebuild/machine.h"

struct reading {
    struct source_scope scopes[2];
    struct narrow *narrow;
    struct machine *machine;
};

static bool is_wanted(void *data, const struct thread *thread, int64_t at_ns)
{
    const struct reading *reading = data;
    for (size_t i = 0; i < G_N_ELEMENTS(reading->scopes); i++) {
        const struct source_scope *scope = &reading->scopes[i];
        if (scope->wanted && !scope->wanted(scope->data, thread, at_ns))
            return false;
    }
    return true;
}

struct reading *reading_new(struct source *source, const struct narrowing *narrowing,
                            struct source_scope scope, struct sink *sink)
{
    struct reading *reading = g_new0(struct reading, 1);
    reading->scopes[0] = scope;
    if (narrowing) {
        reading->narrow = narrow_new(narrowing, source->catalog, sink);
        reading->scopes[1] = narrow_scope(reading->narrow);
        sink = narrow_sink(reading->narrow);
    }
    struct source_scope both = {MAX(scope.from_ns, reading->scopes[1].from_ns), is_wanted, reading};
    reading->machine = machine_new(source, &both, sink);
    return reading;
}

bool reading_step(struct reading *reading, GError **error)
{
    return machine_step(reading->machine, error);
}

void reading_free(struct reading *reading)
{
    machine_free(reading->machine);
    g_clear_pointer(&reading->narrow, narrow_free);
    g_free(reading);
}

bool reading_run(struct source *source, const struct narrowing *narrowing,
                 struct source_scope scope, struct sink *sink, GError **error)
{
    if (*error)
        return false;
    g_autoptr(Reading) reading = reading_new(source, narrowing, scope, sink);
    while (reading_step(reading, error))
        continue;
    return !*error;
}
