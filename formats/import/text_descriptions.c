/* Reads the lines of a text trace that describe a process, thread, function and
 * so on into the catalog. Reading one again changes nothing. */
#include "formats/import/text_reader.h"

#include "formats/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static struct catalog *catalog_of(const struct text_reader *reader)
{
    return reader->importer.source.catalog;
}

/* A process may be named before it is described. */
static struct process *find_process(struct text_reader *reader, const char *word)
{
    struct process *process = g_hash_table_lookup(reader->processes, word);
    if (!process) {
        process = importer_process(&reader->importer, g_hash_table_size(reader->processes) + 1);
        g_hash_table_insert(reader->processes, g_strdup(word), process);
    }
    return process;
}

static bool read_number(enum text_type type, const char *value, void *member)
{
    guint64 line = 0;
    char *end = NULL;
    switch (type) {
    case TEXT_INTEGER:
        return g_ascii_string_to_signed(value, 10, 0, INT64_MAX, member, NULL);
    case TEXT_LINE:
        if (!g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &line, NULL))
            return false;
        *(uint32_t *)member = (uint32_t)line;
        return true;
    case TEXT_SIZE:
        return g_ascii_string_to_unsigned(value, 10, 0, UINT64_MAX, member, NULL);
    case TEXT_ADDRESS:
        return g_ascii_strncasecmp(value, "0x", 2) == 0 &&
               g_ascii_string_to_unsigned(value + 2, 16, 0, UINT64_MAX, member, NULL);
    case TEXT_REAL:
        *(double *)member = g_ascii_strtod(value, &end);
        return end != value && !*end && *(double *)member >= 0 && *(double *)member <= 1e9;
    default:
        g_bytes_unref(*(GBytes **)member);
        return (*(GBytes **)member = text_parse_hexadecimal(value)) != NULL;
    }
}

static bool read_value(struct text_reader *reader, const struct text_field *field,
                       const char *value, void *member, GError **error)
{
    switch (field->type) {
    case TEXT_STRING:
        *(const char **)member = catalog_text(catalog_of(reader), value);
        return true;
    case TEXT_FLAG:
        return text_reader_reject(reader, error, field->key, "takes no value");
    case TEXT_TIME:
        return text_reader_time(reader, value, member, error);
    case TEXT_PROCESS_ID:
        *(uint32_t *)member = find_process(reader, value)->id;
        return true;
    case TEXT_THREAD_ID: {
        const struct text_thread *thread = g_hash_table_lookup(reader->threads, value);
        if (!thread)
            return text_reader_reject(reader, error, value, "is no thread of an earlier line");
        *(uint32_t *)member = thread->imported.thread->id;
        return true;
    }
    case TEXT_MODULE_ID: {
        const struct module *module = g_hash_table_lookup(reader->modules, value);
        if (!module)
            return text_reader_reject(reader, error, value, "is no module of an earlier line");
        *(uint32_t *)member = module->id;
        return true;
    }
    default: {
        if (read_number(field->type, value, member))
            return true;
        g_autofree char *problem = g_strdup_printf("is not a value that %s takes", field->key);
        return text_reader_reject(reader, error, value, problem);
    }
    }
}

static bool reject_key(const struct text_reader *reader, enum text_subject subject, const char *key,
                       GError **error)
{
    g_autoptr(GString) problem = g_string_new(NULL);
    g_string_printf(problem,
                    "is not a field of a %s line; those are:", text_descriptions[subject].subject);
    for (const struct text_field *field = text_descriptions[subject].fields; field->key; field++)
        g_string_append_printf(problem, " %s%s", field->key, field->type == TEXT_FLAG ? "" : "=");
    return text_reader_reject(reader, error, key, problem->str);
}

static bool reject_open_quote(const struct text_reader *reader, GError **error)
{
    return text_reader_fail(reader, error, "a double quote is not closed");
}

/* Sets those members of `thing` that the line has a field for. */
static bool read_fields(struct text_reader *reader, enum text_subject subject, char *rest,
                        void *thing, GError **error)
{
    while (*rest) {
        char *key = rest;
        char *key_end = key + strcspn(key, "= \t");
        const char *value = NULL;
        if (*key_end == '=') {
            rest = key_end + 1;
            value = text_take_value(&rest);
            if (!value)
                return reject_open_quote(reader, error);
        } else {
            rest = text_skip_blanks(key_end);
        }
        *key_end = '\0';

        const struct text_field *field = text_descriptions[subject].fields;
        while (field->key && g_ascii_strcasecmp(field->key, key) != 0)
            field++;
        if (!field->key || (!value && field->type != TEXT_FLAG))
            return reject_key(reader, subject, key, error);
        void *member = (char *)thing + field->offset;
        if (!value)
            *(bool *)member = true;
        else if (!read_value(reader, field, value, member, error))
            return false;
    }
    return true;
}

static bool read_module(struct text_reader *reader, const char *word, char *rest, GError **error)
{
    struct module described = {
        .identity = XXH3_64bits_withSeed(word, strlen(word), reader->importer.run_id),
    };
    bool is_read = read_fields(reader, TEXT_MODULE, rest, &described, error);
    if (is_read) {
        struct module *module = catalog_add_module(catalog_of(reader), described.identity);
        if (!module->path)
            module->path = described.path;
        if (!module->build_id)
            module->build_id = g_steal_pointer(&described.build_id);
        g_hash_table_insert(reader->modules, g_strdup(word), module);
    }
    g_bytes_unref(described.build_id);
    return is_read;
}

static bool read_process(struct text_reader *reader, const char *word, char *rest, GError **error)
{
    struct process *process = find_process(reader, word);
    int64_t last_ns = process->end_ns;
    bool is_read = read_fields(reader, TEXT_PROCESS, rest, process, error);
    process->end_ns = MAX(process->end_ns, last_ns);
    return is_read;
}

static bool read_thread(struct text_reader *reader, const char *word, char *rest, GError **error)
{
    const struct text_thread *known = g_hash_table_lookup(reader->threads, word);
    struct thread described = {.tid = text_word_tid(word),
                               .created_ns = UNKNOWN,
                               .start_ns = UNKNOWN,
                               .end_ns = UNKNOWN,
                               .cpu_ns = UNKNOWN};
    if (known)
        described = *known->imported.thread;
    if (!read_fields(reader, TEXT_THREAD, rest, &described, error))
        return false;
    if (!known)
        known = text_reader_add_thread(reader, word, described.process);

    struct thread *thread = known->imported.thread;
    if (described.process && described.process != thread->process)
        return text_reader_reject(reader, error, word,
                                  "is in another process already; give a thread's process "
                                  "before its first event");
    described.id = thread->id;
    described.process = thread->process;
    described.stack = thread->stack;
    *thread = described;
    return true;
}

static bool read_function(struct text_reader *reader, const char *word, char *rest, GError **error)
{
    const struct text_label *label = g_hash_table_lookup(reader->labels, word);
    if (label && label->first_line == reader->line_number)
        return true;
    if (label) {
        g_autofree char *problem = g_strdup_printf(
            "stands on line %" PRIu64 " already; describe a function once, before its first event",
            label->first_line);
        return text_reader_reject(reader, error, word, problem);
    }
    struct function described = {0};
    if (!read_fields(reader, TEXT_FUNCTION, rest, &described, error))
        return false;

    struct catalog *catalog = catalog_of(reader);
    if (!described.signature)
        described.signature = catalog_text(catalog, word);
    if (!described.name)
        described.name = described.signature;
    struct function *function =
        described.place.address ? catalog_add_function(catalog, described.place, described.process)
                                : catalog_add_labelled_function(catalog, word);
    described.id = function->id;
    described.place = function->place;
    described.process = function->process;
    described.label = function->label;
    *function = described;
    text_reader_add_label(reader, word, function);
    return true;
}

static bool read_anomaly(struct text_reader *reader, const char *word, char *rest, GError **error)
{
    struct anomaly anomaly = {.count = 1, .first_at_ns = UNKNOWN, .detail = "noted in the trace"};
    while (!text_describes_anomaly(anomaly.kind) ||
           g_ascii_strcasecmp(word, anomaly_kind_name(anomaly.kind)) != 0) {
        if (anomaly.kind++ == ANOMALY_LATE_TICKS)
            return text_reader_reject(
                reader, error, word,
                "is not underflow, lost, damaged, no_symbols, partial, sampled or late_ticks");
    }
    if (!read_fields(reader, TEXT_ANOMALY, rest, &anomaly, error))
        return false;
    catalog_note(catalog_of(reader), anomaly.kind, anomaly.thread, anomaly.count,
                 anomaly.first_at_ns, anomaly.detail);
    return true;
}

bool text_read_description(struct text_reader *reader, char *line, GError **error)
{
    static bool (*const readers[TEXT_SUBJECT_COUNT])(struct text_reader *, const char *, char *,
                                                     GError **) = {
        [TEXT_MODULE] = read_module,     [TEXT_PROCESS] = read_process, [TEXT_THREAD] = read_thread,
        [TEXT_FUNCTION] = read_function, [TEXT_ANOMALY] = read_anomaly,
    };
    const char *first = text_take_word(&line);
    enum text_subject subject = 0;
    while (g_ascii_strcasecmp(first, text_descriptions[subject].subject) != 0) {
        if (++subject == TEXT_SUBJECT_COUNT)
            return text_reader_reject(reader, error, first,
                                      "begins no line of a text trace; " TEXT_LINE_FORM
                                      ", and a comment begins with '#'");
    }
    if (subject == TEXT_TRACE)
        return read_fields(reader, subject, line, &reader->importer.source, error);
    const char *word = text_take_value(&line);
    if (!word)
        return reject_open_quote(reader, error);
    if (*word == '\0')
        return text_reader_reject(reader, error, first, "needs a word after it that says which");
    return readers[subject](reader, word, line, error);
}
