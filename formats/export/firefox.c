/* The Firefox Profiler's processed profile, version 47, which the viewer upgrades as it
 * loads. Each stretch of self time is one sample, weighted by its length without gaps. */
#include "formats/export/export.h"
#include "formats/export/numbering.h"
#include "formats/spool.h"

#include <inttypes.h>

#define NONE UINT32_MAX

enum {
    GUESS_BITS = 16
};

struct firefox {
    uint32_t stack_guesses[1 << GUESS_BITS]; /* the last of any lane that had that hash */
    struct spool_file file;
    bool has_thread;
};

struct firefox_lane {
    struct numbering stacks; /* of a prefix and a function id */
    /* Varints: the stack plus 1, the time since the last sample, and the weight. */
    struct spool sample_stacks, sample_steps, sample_weights;
    int64_t samples, last_sample_ns;
    /* The stretch that is under way. */
    uint32_t stack;
    int64_t since_ns, gap_before_ns;
};

static void start(struct export *export)
{
    put(export->out, "{\"libs\":[],\"pages\":[],\"threads\":[");
}

static void begin(struct export *export G_GNUC_UNUSED, struct lane *lane)
{
    struct firefox_lane *own = lane->state;
    own->stacks = numbering_of_pairs();
    own->stack = NONE;
}

static void put_index(GString *text, uint32_t index)
{
    if (index == NONE)
        put(text, "null");
    else
        put_integer(text, index);
}

static inline void add_sample(struct export *export, struct firefox_lane *own, int64_t weight_ns)
{
    struct spool_file *file = &((struct firefox *)export->state)->file;
    put_varint(spool_record(&own->sample_stacks, file), (uint32_t)(own->stack + 1));
    put_varint(spool_record(&own->sample_steps, file), own->since_ns - own->last_sample_ns);
    put_varint(spool_record(&own->sample_weights, file), weight_ns);
    own->last_sample_ns = own->since_ns;
    own->samples++;
}

static void change_stack(struct export *export, struct lane *lane, uint32_t stack, int64_t at_ns)
{
    struct firefox_lane *own = lane->state;
    int64_t busy_ns = at_ns - own->since_ns - (lane->gap_ns - own->gap_before_ns);
    if (at_ns > own->since_ns && (own->stack != NONE || own->samples > 0))
        add_sample(export, own, own->stack == NONE ? 0 : busy_ns);
    own->stack = stack;
    own->since_ns = at_ns;
    own->gap_before_ns = lane->gap_ns;
}

static void enter(struct export *export, struct lane *lane, const struct function *function,
                  int64_t at_ns)
{
    struct firefox_lane *own = lane->state;
    struct firefox *firefox = export->state;
    uint32_t hash = numbering_hash(own->stack, function->id);
    uint32_t *guess = &firefox->stack_guesses[hash >> (32 - GUESS_BITS)];
    if (!numbering_is_pair(&own->stacks, *guess, own->stack, function->id))
        *guess = numbering_pair(&own->stacks, own->stack, function->id);
    change_stack(export, lane, *guess, at_ns);
}

static void leave(struct export *export, struct lane *lane, const struct slice *slice)
{
    struct firefox_lane *own = lane->state;
    change_stack(export, lane, numbering_first(&own->stacks, own->stack), slice->end_ns);
}

/* ---- Tables: an object of columns and their length ---- */

static void open_table(struct export *export, const char *name, int64_t rows)
{
    g_string_append_printf(export->out, ",\n\"%s\":{\"length\":%" PRId64, name, rows);
}

static void open_column(struct export *export, const char *name)
{
    g_string_append_printf(export->out, ",\"%s\":[", name);
}

static GString *cell(struct export *export, size_t row)
{
    export_drain(export);
    if (row > 0)
        put(export->out, ",");
    return export->out;
}

/* Writes the column `name` with the statement that puts the cell of `row` into `out`. */
#define COLUMN(name, rows, statement) \
    do { \
        open_column(export, name); \
        for (size_t row = 0; row < (rows); row++) { \
            GString *out = cell(export, row); \
            statement; \
        } \
        put(export->out, "]"); \
    } while (0)

/* Columns that hold one value throughout. `names` are apart by blanks. */
static void fill_columns(struct export *export, const char *names, size_t rows, const char *value)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        COLUMN(*name, rows, put(out, value));
}

/* A column, with the statement that puts the spool's next `number` into `out`. */
#define SPOOLED_COLUMN(name, spool, statement) \
    do { \
        open_column(export, name); \
        struct cursor records = {0}; \
        for (size_t row = 0; spool_read(spool, file, &records); row++) { \
            uint64_t number = cursor_varint(&records); \
            GString *out = cell(export, row); \
            statement; \
        } \
        put(export->out, "]"); \
        spool_clear(spool); \
    } while (0)

/* In milliseconds, in fewer bytes than with a point. */
static void put_weight(GString *out, uint64_t weight_ns)
{
    put_end(out, put_at(put_digits_at(put_room(out, PUT_NUMBER_BYTES), weight_ns), "e-6"));
}

__attribute__((flatten)) static void write_samples(struct export *export, struct firefox_lane *own)
{
    struct spool_file *file = &((struct firefox *)export->state)->file;
    /* The viewer ends a sample where the next begins. */
    if (own->samples > 0)
        add_sample(export, own, 0);
    open_table(export, "samples", own->samples);
    put(export->out, ",\"weightType\":\"tracing-ms\"");
    uint64_t at_ns = 0;
    SPOOLED_COLUMN("stack", &own->sample_stacks, put_index(out, (uint32_t)(number - 1)));
    SPOOLED_COLUMN("time", &own->sample_steps, put_milliseconds(out, at_ns += number));
    SPOOLED_COLUMN("weight", &own->sample_weights, put_weight(out, number));
    put(export->out, "}");
}

static void write_stacks(struct export *export, const struct numbering *stacks,
                         struct numbering *functions)
{
    size_t rows = stacks->things->len;
    open_table(export, "stackTable", (int64_t)rows);
    COLUMN("prefix", rows, put_index(out, numbering_first(stacks, row)));
    COLUMN("frame", rows,
           put_integer(out, numbering_pair(functions, 0, numbering_second(stacks, row))));
    fill_columns(export, "category subcategory", rows, "0");
    put(export->out, "}");
}

static void put_line(GString *out, const struct function *function)
{
    put_index(out, function->line ? function->line : NONE);
}

static void put_string(GString *out, struct numbering *strings, const char *text)
{
    put_index(out, text ? numbering_text(strings, text) : NONE);
}

/* A function has one frame, with the same index. */
static void write_functions(struct export *export, const struct numbering *functions,
                            struct numbering *strings)
{
#define FUNCTION catalog_function(export->catalog, numbering_second(functions, row))
    size_t rows = functions->things->len;
    open_table(export, "frameTable", (int64_t)rows);
    COLUMN("func", rows, put_integer(out, (int64_t)row));
    COLUMN("line", rows, put_line(out, FUNCTION));
    fill_columns(export, "address", rows, "-1");
    fill_columns(export, "inlineDepth category subcategory", rows, "0");
    fill_columns(export, "nativeSymbol innerWindowID implementation column", rows, "null");
    put(export->out, "}");

    open_table(export, "funcTable", (int64_t)rows);
    COLUMN("name", rows, put_string(out, strings, export_function_name(export, FUNCTION)));
    COLUMN("fileName", rows, put_string(out, strings, FUNCTION->file));
    COLUMN("lineNumber", rows, put_line(out, FUNCTION));
    fill_columns(export, "isJS relevantForJS", rows, "false");
    fill_columns(export, "resource", rows, "-1");
    fill_columns(export, "columnNumber", rows, "null");
    put(export->out, "}");
#undef FUNCTION
}

static void put_payload(GString *out, const struct export_mark *mark)
{
    if (mark->has_value)
        g_string_append_printf(out, "{\"type\":\"Value\",\"value\":%" PRId64 "}", mark->value);
    else
        put(out, "{\"type\":\"Mark\"}");
}

static void put_mark_end(GString *out, const struct export_mark *mark)
{
    if (mark->kind == EXPORT_POINT)
        put(out, "null");
    else
        put_milliseconds(out, mark->end_ns);
}

static void write_markers(struct export *export, const struct lane *lane, struct numbering *strings)
{
    size_t rows = lane->mark_count;
    open_table(export, "markers", (int64_t)rows);
    COLUMN("name", rows, put_string(out, strings, lane->marks[row].label));
    COLUMN("startTime", rows, put_milliseconds(out, lane->marks[row].at_ns));
    COLUMN("data", rows, put_payload(out, &lane->marks[row]));
    COLUMN("endTime", rows, put_mark_end(out, &lane->marks[row]));
    /* Phase 0 is an instant, and 1 an interval. */
    COLUMN("phase", rows, put_integer(out, lane->marks[row].kind != EXPORT_POINT));
    fill_columns(export, "category", rows, "0");
    put(export->out, "}");
}

static void write_thread_head(struct export *export, const struct lane *lane)
{
    struct firefox *firefox = export->state;
    GString *out = export->out;
    g_autofree char *name = export_thread_name(lane->thread);
    g_autofree char *process = export_process_name(export, lane->thread);
    put(out, firefox->has_thread ? ",\n{\"name\":" : "\n{\"name\":");
    firefox->has_thread = true;
    put_json(out, name);
    put(out, ",\"processName\":");
    put_json(out, process);
    g_string_append_printf(out,
                           ",\"pid\":\"%" PRId64 "\",\"tid\":%" PRId64 ",\"isMainThread\":%s,"
                           "\"processType\":\"default\",\"processStartupTime\":0,"
                           "\"processShutdownTime\":null,\"registerTime\":0,"
                           "\"unregisterTime\":null,\"pausedRanges\":[]",
                           lane->pid, lane->tid, lane->pid == lane->tid ? "true" : "false");
}

static void end(struct export *export, struct lane *lane)
{
    struct firefox_lane *own = lane->state;
    g_auto(Numbering) functions = numbering_of_pairs(), strings = numbering_of_texts();
    write_thread_head(export, lane);
    write_samples(export, own);
    write_stacks(export, &own->stacks, &functions);
    write_functions(export, &functions, &strings);
    write_markers(export, lane, &strings);
    open_table(export, "resourceTable", 0);
    fill_columns(export, "lib name host type", 0, "");
    put(export->out, "}");
    open_table(export, "nativeSymbols", 0);
    fill_columns(export, "libIndex address name functionSize", 0, "");
    put(export->out, "}");
    COLUMN("stringArray", strings.things->len, put_json(out, strings.things->pdata[row]));
    put(export->out, "}");
    numbering_clear(&own->stacks);
}

static void put_note(GString *out, const char *note)
{
    put(out, "{\"label\":\"Note\",\"format\":\"string\",\"value\":");
    put_json(out, note);
    put(out, "}");
}

#define MARKER_PLACES "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]"

static void finish(struct export *export)
{
    put(export->out, "],\n\"meta\":{\"product\":");
    put_json(export->out, export->title);
    put(export->out, ",\"startTime\":");
    put_milliseconds(export->out, export->start_realtime_ns);
    put(export->out,
        ",\"version\":27,\"preprocessedProfileVersion\":47,\"interval\":0.001,\"processType\":0,"
        "\"stackwalk\":0,\"symbolicated\":true,\"usesOnlyOneStackType\":true,"
        "\"sourceCodeIsNotOnSearchfox\":true,"
        "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]}],"
        "\"markerSchema\":[{\"name\":\"Mark\"," MARKER_PLACES ",\"data\":[]},"
        "{\"name\":\"Value\"," MARKER_PLACES ",\"tableLabel\":\"{marker.data.value}\","
        "\"data\":[{\"key\":\"value\",\"label\":\"Value\",\"format\":\"integer\"}]}],"
        "\"extra\":[{\"label\":\"About this export\"");
    COLUMN("entries", export->notes->len, put_note(out, export->notes->pdata[row]));
    put(export->out, "}]}}\n");
    spool_file_close(&((struct firefox *)export->state)->file, &export->error);
}

const struct export_format firefox_format = {
    .name = "firefox",
    .input = EXPORT_TIMELINE,
    .state_bytes = sizeof(struct firefox),
    .lane_bytes = sizeof(struct firefox_lane),
    .start = start,
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .end = end,
    .finish = finish,
};
