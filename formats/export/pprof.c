/* pprof's profile: a sample for each path of each thread, with its calls and self time. */
#include "formats/export/export.h"
#include "formats/export/numbering.h"
#include "formats/export/wire.h"

/* The fields of profile.proto, each after its message's name. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_COMMENT = 13,

    VALUE_TYPE = 1,
    VALUE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_STRING = 2,

    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9,

    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS = 3,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_SYMBOL = 3,
    FUNCTION_FILE = 4,
    FUNCTION_LINE = 5,
};

/* Strings are written as their index in the table. NULL is left out. */
static void add_string(GString *out, struct numbering *strings, unsigned field, const char *text)
{
    if (text)
        wire_integer(out, field, numbering_text(strings, text));
}

static void add_sample_type(GString *out, struct numbering *strings, const char *type,
                            const char *unit)
{
    size_t message = wire_open(out, PROFILE_SAMPLE_TYPE);
    add_string(out, strings, VALUE_TYPE, type);
    add_string(out, strings, VALUE_UNIT, unit);
    wire_close(out, message);
}

/* Takes over `value`. */
static void add_label(GString *out, struct numbering *strings, const char *key, char *value)
{
    size_t label = wire_open(out, SAMPLE_LABEL);
    add_string(out, strings, LABEL_KEY, key);
    add_string(out, strings, LABEL_STRING, value);
    wire_close(out, label);
    g_free(value);
}

/* Ids are text too, since pprof would draw numbers as sizes. */
static void make_labels(const struct export *export, struct numbering *strings,
                        const struct thread *thread, GString *labels)
{
    int64_t pid = catalog_process(export->catalog, thread->process)->pid;
    labels->len = 0;
    add_label(labels, strings, "thread", export_thread_name(thread));
    add_label(labels, strings, "process", export_process_name(export, thread));
    if (thread->tid != UNKNOWN)
        add_label(labels, strings, "tid", g_strdup_printf("%" G_GINT64_FORMAT, thread->tid));
    if (pid != UNKNOWN)
        add_label(labels, strings, "pid", g_strdup_printf("%" G_GINT64_FORMAT, pid));
}

static void write_samples(struct export *export, struct numbering *strings)
{
    GString *out = export->out;
    const struct export_path *paths = &g_array_index(export->paths, struct export_path, 0);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (guint i = 1; i < export->paths->len && !export->error; i++) {
        if (paths[i].thread != paths[i - 1].thread)
            make_labels(export, strings, catalog_thread(export->catalog, paths[i].thread), labels);
        size_t sample = wire_open(out, PROFILE_SAMPLE);
        size_t locations = wire_open(out, SAMPLE_LOCATIONS);
        for (uint32_t at = i; at; at = paths[at].parent)
            put_varint(out, paths[at].function);
        wire_close(out, locations);
        wire_integer(out, SAMPLE_VALUE, paths[i].calls);
        wire_integer(out, SAMPLE_VALUE, paths[i].self_ns);
        put_bytes(out, labels->str, labels->len);
        wire_close(out, sample);
        export_drain(export);
    }
}

static void write_mapping(GString *out, struct numbering *strings, const struct module *module)
{
    g_autofree char *build_id = text_hexadecimal(module->build_id);
    size_t mapping = wire_open(out, PROFILE_MAPPING);
    wire_integer(out, MAPPING_ID, module->id);
    wire_integer(out, MAPPING_LIMIT, INT64_MAX); /* addresses are those in the module's file */
    add_string(out, strings, MAPPING_FILE, module->path);
    add_string(out, strings, MAPPING_BUILD_ID, build_id);
    wire_integer(out, MAPPING_HAS_FUNCTIONS, true);
    wire_integer(out, MAPPING_HAS_FILES, true);
    wire_integer(out, MAPPING_HAS_LINES, true);
    wire_close(out, mapping);
}

/* A function has one location, with the same id. */
static void write_function(struct export *export, struct numbering *strings,
                           const struct function *function)
{
    GString *out = export->out;
    size_t message = wire_open(out, PROFILE_LOCATION);
    wire_integer(out, LOCATION_ID, function->id);
    wire_integer(out, LOCATION_MAPPING, function->place.module);
    wire_integer(out, LOCATION_ADDRESS, (int64_t)function->place.address);
    size_t line = wire_open(out, LOCATION_LINE);
    wire_integer(out, LINE_FUNCTION, function->id);
    wire_integer(out, LINE_NUMBER, function->line);
    wire_close(out, line);
    wire_close(out, message);

    const char *name = export_function_name(export, function);
    message = wire_open(out, PROFILE_FUNCTION);
    wire_integer(out, FUNCTION_ID, function->id);
    add_string(out, strings, FUNCTION_NAME, name);
    /* pprof takes a name that equals its symbol for a mangled one, and rewrites it. */
    if (g_strcmp0(function->symbol, name) != 0)
        add_string(out, strings, FUNCTION_SYMBOL, function->symbol);
    add_string(out, strings, FUNCTION_FILE, function->file);
    wire_integer(out, FUNCTION_LINE, function->line);
    wire_close(out, message);
    export_drain(export);
}

static void finish(struct export *export)
{
    GString *out = export->out;
    const struct catalog *catalog = export->catalog;
    g_auto(Numbering) strings = numbering_of_texts();
    numbering_text(&strings, "");
    add_sample_type(out, &strings, "calls", "count");
    add_sample_type(out, &strings, "wall", "nanoseconds"); /* the last is the default */
    write_samples(export, &strings);
    for (guint id = 1; id < catalog->modules->len; id++)
        write_mapping(out, &strings, catalog_module(catalog, id));
    for (guint id = 1; id < catalog->functions->len; id++)
        write_function(export, &strings, catalog_function(catalog, id));
    wire_integer(out, PROFILE_TIME, export->start_realtime_ns);
    wire_integer(out, PROFILE_DURATION, export->duration_ns);
    for (guint i = 0; i < export->notes->len; i++)
        add_string(out, &strings, PROFILE_COMMENT, export->notes->pdata[i]);
    for (guint i = 0; i < strings.things->len; i++) {
        wire_string(out, PROFILE_STRING, strings.things->pdata[i]);
        export_drain(export);
    }
}

const struct export_format pprof_format = {
    .name = "pprof",
    .input = EXPORT_PATHS,
    .is_binary = true,
    .is_gzipped = true,
    .finish = finish,
};
