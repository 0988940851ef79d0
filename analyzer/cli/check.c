/* tranalyze check: reads a whole trace, and says whether it is sound and where it is not. */
#include "analyzer/cli/command.h"
#include "analyzer/rebuild/machine.h"
#include "formats/binary/reader.h"
#include "formats/text.h"

#include <inttypes.h>
#include <stdio.h>

struct counter {
    struct sink sink;
    uint64_t calls;
};

static void count_call(struct sink *sink, G_GNUC_UNUSED struct stack *stack, struct frame *frame,
                       G_GNUC_UNUSED struct frame *parent)
{
    ((struct counter *)sink)->calls += frame->origin != FRAME_INHERITED;
}

static const struct sink_type counter_type = {.frame_bytes = sizeof(struct frame),
                                              .enter = count_call};

/* Reading the calls does not touch the names. */
static void check_symbols(struct source *source, struct trace_index *index)
{
    for (uint32_t id = 1; id < source->catalog->modules->len; id++) {
        const struct module *module = catalog_module(source->catalog, id);
        g_autoptr(GBytes) table = NULL;
        g_autoptr(GBytes) strings = NULL;
        if (module->symbols_source && !source->read_symbols(source, module, &table, &strings))
            index_note_damaged_block(index, module->symbols_offset,
                                     "a module's names fail their checksum");
    }
}

static size_t print_damage(const struct trace_index *index)
{
    for (size_t i = 0; i < index->damages->len; i++) {
        const struct damage *damage = &g_array_index(index->damages, struct damage, i);
        g_autofree char *what = text_inert(damage->what);
        printf("bytes %" PRIu64 " to %" PRIu64 ": %s\n", damage->offset,
               damage->offset + damage->size_bytes, what);
    }
    return index->damages->len;
}

/* Returns how many of them are damage. Loss is the recording's fault, not the file's. */
static size_t print_anomalies(const struct catalog *catalog, bool has_printed_places)
{
    size_t damaged = 0;
    for (size_t i = 0; i < catalog->anomalies->len; i++) {
        const struct anomaly *anomaly = catalog->anomalies->pdata[i];
        bool is_damage = anomaly->kind == ANOMALY_DAMAGED;
        damaged += is_damage;
        if (is_damage ? !anomaly->thread && has_printed_places
                      : anomaly->kind != ANOMALY_LOST && anomaly->kind != ANOMALY_LOST_NOTES)
            continue;
        if (anomaly->thread && catalog_thread(catalog, anomaly->thread)->tid != UNKNOWN)
            printf("thread %" PRId64 ", ", catalog_thread(catalog, anomaly->thread)->tid);
        if (anomaly->first_at_ns != UNKNOWN)
            printf("at %.6f s: ", (double)anomaly->first_at_ns / 1e9);
        g_autofree char *detail = text_inert(anomaly->detail ? anomaly->detail : "");
        printf("%s (%" PRId64 ")\n", detail, anomaly->count);
    }
    return damaged;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) options = command_options(command, NULL);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error))
        return ERROR_USAGE;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source = source_open(argc > 1 ? argv[1] : "trace.bin", catalog, error);
    struct counter counter = {.sink = {&counter_type}};
    if (!source || !machine_run(source, NULL, &counter.sink, error))
        return ERROR_FAILED;

    struct trace_index *index = reader_index(source);
    size_t faults = 0;
    if (index) {
        check_symbols(source, index);
        faults += print_damage(index);
    }
    faults += print_anomalies(catalog, index != NULL);
    printf("%s %s trace%s: processes %u, threads %u, functions %u, calls %" PRIu64 "\n",
           faults > 0 ? "damaged" : "sound", source->format,
           source->is_growing ? ", still being written" : "", catalog->processes->len - 1,
           catalog->threads->len - 1, catalog->functions->len - 1, counter.calls);
    if (faults > 0)
        error_fail(error, "%s: the trace is damaged; what is listed as read can still be analyzed",
                   source->path);
    return 0;
}

const struct command check_command = {
    .name = "check",
    .arguments = "[FILE]",
    .summary = "Say whether a trace is sound, and where it is not",
    .example = "tranalyze check trace.bin",
    .run = run,
};
