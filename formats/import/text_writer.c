/* Chooses the words of a text trace and writes its lines. */
#include "formats/import/text_writer.h"
#include "formats/put.h"
#include "formats/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    FLUSH_BYTES = 64 << 10
};

/* What the text has said so far of one module, process, thread or function. */
struct mention {
    const char *word;        /* NULL until its first use */
    size_t word_bytes;       /* of a thread or a function */
    const char *description; /* its latest, or NULL */
};

struct text_writer {
    const struct source *source;
    struct catalog *catalog;
    FILE *output;
    GString *pending;
    void (*describe)(void *data, struct function *function);
    void *data;
    GArray *mentions[TEXT_SUBJECT_COUNT]; /* by id */
    GHashTable *thread_words, *labels;    /* those taken */
    GStringChunk *texts;
    size_t keyword_bytes[TEXT_KEYWORD_COUNT];
};

static inline struct mention *mention_of(struct text_writer *writer, enum text_subject subject,
                                         uint32_t id)
{
    GArray *mentions = writer->mentions[subject];
    if (id >= mentions->len)
        g_array_set_size(mentions, id + 1);
    return &g_array_index(mentions, struct mention, id);
}

static void flush(struct text_writer *writer)
{
    fwrite(writer->pending->str, 1, writer->pending->len, writer->output);
    writer->pending->len = 0;
}

static char *format_unless_zero(uint64_t number)
{
    return number ? g_strdup_printf("%" PRIu64, number) : NULL;
}

/* NULL where the field is left out. */
static char *format_value(struct text_writer *writer, enum text_type type, const void *member)
{
    switch (type) {
    case TEXT_STRING:
        return g_strdup(*(const char *const *)member);
    case TEXT_BYTES:
        return *(GBytes *const *)member ? text_hexadecimal(*(GBytes *const *)member) : NULL;
    case TEXT_INTEGER:
    case TEXT_TIME:
        return *(const int64_t *)member < 0 ? NULL
                                            : g_strdup_printf("%" PRId64, *(const int64_t *)member);
    case TEXT_SIZE:
        return format_unless_zero(*(const uint64_t *)member);
    case TEXT_ADDRESS:
        return *(const uint64_t *)member ? g_strdup_printf("0x%" PRIx64, *(const uint64_t *)member)
                                         : NULL;
    case TEXT_REAL:
        return *(const double *)member > 0
                   ? g_ascii_dtostr(g_malloc(G_ASCII_DTOSTR_BUF_SIZE), G_ASCII_DTOSTR_BUF_SIZE,
                                    *(const double *)member)
                   : NULL;
    case TEXT_FLAG:
        return *(const bool *)member ? g_strdup("") : NULL;
    case TEXT_THREAD_ID:
        return g_strdup(mention_of(writer, TEXT_THREAD, *(const uint32_t *)member)->word);
    default:
        return format_unless_zero(*(const uint32_t *)member);
    }
}

static char *format_description(struct text_writer *writer, enum text_subject subject,
                                const char *word, const void *thing)
{
    GString *line = g_string_new(text_descriptions[subject].subject);
    if (word) {
        g_string_append_c(line, ' ');
        text_append_value(line, word);
    }
    for (const struct text_field *field = text_descriptions[subject].fields; field->key; field++) {
        g_autofree char *value =
            format_value(writer, field->type, (const char *)thing + field->offset);
        if (!value)
            continue;
        g_string_append_printf(line, " %s", field->key);
        if (field->type != TEXT_FLAG) {
            g_string_append_c(line, '=');
            text_append_value(line, value);
        }
    }
    return g_string_free(line, FALSE);
}

static void write_line(struct text_writer *writer, const char *line)
{
    g_string_append_printf(writer->pending, "%s\n", line);
    if (writer->pending->len >= FLUSH_BYTES)
        flush(writer);
}

/* Says nothing if the latest description still holds. */
static void update_description(struct text_writer *writer, enum text_subject subject, uint32_t id,
                               const void *thing)
{
    if (!mention_of(writer, subject, id)->word) {
        g_autofree char *number = format_unless_zero(id);
        mention_of(writer, subject, id)->word = g_string_chunk_insert(writer->texts, number);
    }
    g_autofree char *line =
        format_description(writer, subject, mention_of(writer, subject, id)->word, thing);
    struct mention *mention = mention_of(writer, subject, id);
    if (g_strcmp0(line, mention->description) != 0) {
        mention->description = g_string_chunk_insert(writer->texts, line);
        write_line(writer, line);
    }
}

/* Takes `wanted`, or else the first free word made of it, `mark` and a number from `id` on. */
static const char *claim(struct text_writer *writer, GHashTable *taken, const char *wanted,
                         const char *mark, uint64_t id)
{
    g_autoptr(GString) word = g_string_new(wanted);
    while (g_hash_table_contains(taken, word->str))
        g_string_printf(word, "%s%s%" PRIu64, wanted, mark, id++);
    char *claimed = g_string_chunk_insert(writer->texts, word->str);
    g_hash_table_add(taken, claimed);
    return claimed;
}

static char *suggest_word(const struct thread *thread)
{
    if (thread->is_fiber)
        return g_strdup_printf("fiber%" PRIu32, thread->id);
    if (thread->tid >= 0)
        return g_strdup_printf("%" PRId64, thread->tid);
    if (!thread->name || !*thread->name || text_word_tid(thread->name) != UNKNOWN)
        return g_strdup_printf("thread%" PRIu32, thread->id);
    return g_strdelimit(text_inert(thread->name), " ", '_');
}

static bool is_default_process(const struct text_writer *writer, uint32_t id)
{
    return catalog_process(writer->catalog, id)->image == 0;
}

static bool needs_description(const struct text_writer *writer, const struct thread *thread,
                              const char *word)
{
    int64_t tid = text_word_tid(word);
    return !is_default_process(writer, thread->process) || thread->tid != tid ||
           g_strcmp0(thread->name, tid == UNKNOWN ? word : NULL) != 0 || thread->is_fiber ||
           thread->creator || thread->created_ns != UNKNOWN || thread->cpu_ns != UNKNOWN;
}

static void describe_process(struct text_writer *writer, uint32_t id)
{
    if (!is_default_process(writer, id))
        update_description(writer, TEXT_PROCESS, id, catalog_process(writer->catalog, id));
}

static void describe_thread(struct text_writer *writer, const struct thread *thread)
{
    if (!needs_description(writer, thread, mention_of(writer, TEXT_THREAD, thread->id)->word))
        return;
    struct thread described = *thread;
    if (is_default_process(writer, thread->process))
        described.process = 0;
    update_description(writer, TEXT_THREAD, thread->id, &described);
}

static void introduce_thread(struct text_writer *writer, const struct thread *thread)
{
    if (!mention_of(writer, TEXT_PROCESS, thread->process)->word)
        describe_process(writer, thread->process);
    g_autofree char *wanted = suggest_word(thread);
    struct mention *mention = mention_of(writer, TEXT_THREAD, thread->id);
    mention->word = claim(writer, writer->thread_words, wanted, ".", thread->id);
    mention->word_bytes = strlen(mention->word);
    describe_thread(writer, thread);
}

static inline const struct mention *introduced(struct text_writer *writer,
                                               const struct thread *thread)
{
    if (G_UNLIKELY(!mention_of(writer, TEXT_THREAD, thread->id)->word))
        introduce_thread(writer, thread);
    return mention_of(writer, TEXT_THREAD, thread->id);
}

bool text_writer_is_plain(struct text_writer *writer, const struct thread *thread)
{
    return !needs_description(writer, thread, introduced(writer, thread)->word);
}

static const char *introduce_function(struct text_writer *writer, struct function *function)
{
    const char *bare_label = function->name ? NULL : function->label;
    writer->describe(writer->data, function);
    g_autofree char *wanted = g_strstrip(text_inert(bare_label ? bare_label : function->signature));
    const char *label = claim(writer, writer->labels, *wanted ? wanted : "?", " #", function->id);
    if (g_strcmp0(label, bare_label) == 0)
        return label;

    uint32_t module = function->place.module;
    if (module && !mention_of(writer, TEXT_MODULE, module)->word)
        update_description(writer, TEXT_MODULE, module, catalog_module(writer->catalog, module));
    /* Names that the reader would assume are left out. */
    struct function described = *function;
    if (strcmp(function->name, function->signature) == 0)
        described.name = NULL;
    if (strcmp(function->signature, label) == 0)
        described.signature = NULL;
    g_autofree char *line = format_description(writer, TEXT_FUNCTION, label, &described);
    write_line(writer, line);
    return label;
}

struct text_operands text_writer_label(struct text_writer *writer, uint32_t function)
{
    struct mention *mention = mention_of(writer, TEXT_FUNCTION, function);
    if (G_UNLIKELY(!mention->word)) {
        mention->word = introduce_function(writer, catalog_function(writer->catalog, function));
        mention->word_bytes = strlen(mention->word);
    }
    return (struct text_operands){mention->word, mention->word_bytes};
}

void text_writer_event(struct text_writer *writer, const struct thread *thread, int64_t at_ns,
                       enum text_keyword keyword, struct text_operands operands)
{
    const struct mention *mention = introduced(writer, thread);
    GString *pending = writer->pending;
    char *at =
        put_room(pending, (size_t)2 * PUT_NUMBER_BYTES + mention->word_bytes + operands.size_bytes);
    at = put_at(put_digits_at(at, (uint64_t)at_ns), " ");
    at = put_at(put_bytes_at(at, mention->word, mention->word_bytes), " ");
    at = put_bytes_at(at, text_keywords[keyword], writer->keyword_bytes[keyword]);
    if (operands.text)
        at = put_bytes_at(put_at(at, " "), operands.text, operands.size_bytes);
    put_end(pending, put_at(at, "\n"));
    if (pending->len >= FLUSH_BYTES)
        flush(writer);
}

static void describe_trace(struct text_writer *writer)
{
    g_autofree char *line = format_description(writer, TEXT_TRACE, NULL, writer->source);
    if (strchr(line, ' '))
        write_line(writer, line);
}

struct text_writer *text_writer_new(const struct source *source, FILE *output,
                                    void (*describe)(void *data, struct function *function),
                                    void *data)
{
    struct text_writer *writer = g_new(struct text_writer, 1);
    *writer = (struct text_writer){
        .source = source,
        .catalog = source->catalog,
        .output = output,
        .pending = g_string_new(NULL),
        .describe = describe,
        .data = data,
        .thread_words = g_hash_table_new(g_str_hash, g_str_equal),
        .labels = g_hash_table_new(g_str_hash, g_str_equal),
        .texts = g_string_chunk_new(FLUSH_BYTES),
    };
    for (enum text_subject subject = 0; subject < TEXT_SUBJECT_COUNT; subject++)
        writer->mentions[subject] = g_array_new(FALSE, TRUE, sizeof(struct mention));
    for (enum text_keyword keyword = 0; keyword < TEXT_KEYWORD_COUNT; keyword++)
        writer->keyword_bytes[keyword] = strlen(text_keywords[keyword]);
    describe_trace(writer);
    return writer;
}

void text_writer_finish(struct text_writer *writer)
{
    const struct catalog *catalog = writer->catalog;
    /* Every thread gets its word first, since the descriptions name each other's. */
    for (uint32_t id = 1; id < catalog->threads->len; id++)
        introduced(writer, catalog_thread(catalog, id));
    for (uint32_t id = 1; id < catalog->processes->len; id++)
        describe_process(writer, id);
    for (uint32_t id = 1; id < catalog->threads->len; id++)
        describe_thread(writer, catalog_thread(catalog, id));
    for (guint i = 0; i < catalog->anomalies->len; i++) {
        const struct anomaly *anomaly = catalog->anomalies->pdata[i];
        if (!text_describes_anomaly(anomaly->kind))
            continue;
        g_autofree char *line =
            format_description(writer, TEXT_ANOMALY, anomaly_kind_name(anomaly->kind), anomaly);
        write_line(writer, line);
    }
}

void text_writer_free(struct text_writer *writer)
{
    flush(writer);
    for (enum text_subject subject = 0; subject < TEXT_SUBJECT_COUNT; subject++)
        g_array_unref(writer->mentions[subject]);
    g_string_free(writer->pending, TRUE);
    g_hash_table_unref(writer->thread_words);
    g_hash_table_unref(writer->labels);
    g_string_chunk_free(writer->texts);
    g_free(writer);
}
