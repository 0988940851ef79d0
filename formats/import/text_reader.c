/* Turns the lines of a text trace into events. */
#include "formats/import/text_reader.h"

#include "formats/binary/format.h"

#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SHOWN_BYTES = 40
};

bool text_reader_fail(const struct text_reader *reader, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_fail(error, "%s: line %" PRIu64 ": %s", reader->importer.source.path,
                      reader->line_number, problem);
}

bool text_reader_reject(const struct text_reader *reader, GError **error, const char *word,
                        const char *problem)
{
    g_autofree char *start = g_strndup(word, SHOWN_BYTES);
    g_autofree char *shown = g_strescape(start, "\"");
    return text_reader_fail(reader, error, "'%s%s' %s", shown,
                            strlen(word) > SHOWN_BYTES ? "..." : "", problem);
}

/* Leaves *line NULL at the end of the file. */
static inline bool take_line(struct text_reader *reader, char **line, GError **error)
{
    struct importer *input = &reader->importer;
    *line = NULL;
    reader->line_number++;
    char *end = strchrnul(input->at, reader->line_end);
    while (end == input->end && input->source.done_bytes < input->source.total_bytes) {
        if (importer_available(input) == IMPORTER_WINDOW_BYTES)
            return text_reader_fail(reader, error, "it is longer than the limit of %d MB",
                                    IMPORTER_WINDOW_BYTES >> 20);
        if (!importer_refill(input, error))
            return false;
        end = strchrnul(input->at, reader->line_end);
    }
    if (end != input->end && *end == '\0')
        return text_reader_fail(reader, error, "it holds a NUL byte, which text never does");
    if (input->at == input->end)
        return true;

    char *start = input->at;
    input->at = end == input->end ? end : end + 1;
    while (end > start && (text_is_blank(end[-1]) || end[-1] == '\r'))
        end--;
    *end = '\0';
    reader->line_stop = end;
    /* On any line, since files that each begin with one may have been joined. */
    if (*start == BYTE_ORDER_MARK[0] && g_str_has_prefix(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    *line = text_skip_blanks(start);
    return true;
}

char *text_reader_take_line(struct text_reader *reader)
{
    char *line = NULL;
    take_line(reader, &line, NULL);
    return line;
}

static bool is_ignored(const char *line)
{
    return *line == '\0' || *line == '#';
}

/* Returns where the digits end, or the digit that would overflow. The C library's parsers take
 * signs and blanks, and are several times slower. */
static inline const char *parse_digits(const char *at, uint64_t *number)
{
    uint64_t value = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) <= 9; at++) {
        if (G_UNLIKELY(value >= UINT64_MAX / 10) && value > (UINT64_MAX - digit) / 10)
            break;
        value = value * 10 + digit;
    }
    *number = value;
    return at;
}

static bool parse_number(const char *word, uint64_t *number)
{
    return *parse_digits(word, number) == '\0' && *word != '\0';
}

static bool is_within_span(const struct text_reader *reader, uint64_t time_ns)
{
    return time_ns >= reader->origin_ns && time_ns - reader->origin_ns <= (uint64_t)SOURCE_MAX_NS;
}

bool text_reader_time(const struct text_reader *reader, const char *word, int64_t *at_ns,
                      GError **error)
{
    uint64_t time_ns = 0;
    if (!parse_number(word, &time_ns))
        return text_reader_reject(reader, error, word,
                                  "is not a time in whole nanoseconds; " TEXT_LINE_FORM);
    if (!is_within_span(reader, time_ns))
        return text_reader_reject(reader, error, word,
                                  "is not within the 9 years that a trace can span");
    *at_ns = (int64_t)(time_ns - reader->origin_ns);
    return true;
}

/* The three that take a line's first words look at each byte once if the word is the usual one. */
static bool take_time(const struct text_reader *reader, char **rest, int64_t *at_ns, GError **error)
{
    uint64_t time_ns = 0;
    char *end = *rest + (parse_digits(*rest, &time_ns) - *rest);
    if (G_UNLIKELY(!text_is_blank(*end) || !is_within_span(reader, time_ns)))
        return text_reader_time(reader, text_take_word(rest), at_ns, error);
    *at_ns = (int64_t)(time_ns - reader->origin_ns);
    *rest = text_skip_blanks(end);
    return true;
}

/* Only if the next word is that one, and more follows. */
static inline bool skip_word(char **rest, const char *word)
{
    char *at = *rest;
    for (; *word && *word == *at; word++)
        at++;
    if (*word || !text_is_blank(*at))
        return false;
    *rest = text_skip_blanks(at);
    return true;
}

struct text_thread *text_reader_add_thread(struct text_reader *reader, const char *word,
                                           uint32_t process)
{
    struct importer *importer = &reader->importer;
    struct catalog *catalog = importer->source.catalog;
    struct text_thread *added = importer_add_thread(
        importer, process ? catalog_process(catalog, process) : importer_process(importer, 0),
        sizeof *added);
    added->word = catalog_text(catalog, word);
    g_hash_table_insert(reader->threads, (char *)added->word, added);

    struct thread *thread = added->imported.thread;
    thread->tid = text_word_tid(word);
    if (thread->tid == UNKNOWN)
        thread->name = added->word;
    return added;
}

static struct text_thread *take_thread(struct text_reader *reader, char **rest)
{
    if (!reader->latest_thread || !skip_word(rest, reader->latest_thread->word)) {
        const char *word = text_take_word(rest);
        struct text_thread *known = g_hash_table_lookup(reader->threads, word);
        reader->latest_thread = known ? known : text_reader_add_thread(reader, word, 0);
    }
    return reader->latest_thread;
}

struct text_label *text_reader_add_label(struct text_reader *reader, const char *text,
                                         const struct function *function)
{
    size_t size_bytes = strlen(text) + 1;
    struct text_label *label = g_malloc(sizeof *label + size_bytes);
    label->site = importer_site(&reader->importer, function);
    label->first_line = reader->line_number;
    label->size_bytes = size_bytes - 1;
    memcpy(label->text, text, size_bytes);
    g_hash_table_insert(reader->labels, label->text, label);
    return label;
}

/* `name` runs to the end of the line. */
static const struct text_label *find_label(struct text_reader *reader, const char *name)
{
    size_t size_bytes = (size_t)(reader->line_stop - name);
    const struct text_label **label =
        &reader->recent_labels[XXH3_64bits(name, size_bytes) % TEXT_RECENT_LABELS];
    if (*label && (*label)->size_bytes == size_bytes &&
        memcmp((*label)->text, name, size_bytes) == 0)
        return *label;
    *label = g_hash_table_lookup(reader->labels, name);
    if (!*label)
        *label = text_reader_add_label(
            reader, name, catalog_add_labelled_function(reader->importer.source.catalog, name));
    return *label;
}

static bool read_name(struct text_reader *reader, const char *name, struct event *event,
                      GError **error)
{
    if (*name == '\0')
        return text_reader_fail(reader, error, "the function's name is missing; " TEXT_LINE_FORM);
    const struct text_label *label = find_label(reader, name);
    event->site = label->site->id;
    event->function = label->site->function;
    event->call_id = reader->line_number;
    return true;
}

static bool read_nothing(const struct text_reader *reader, const char *rest, GError **error)
{
    return *rest == '\0' || text_reader_reject(reader, error, rest, "is more than this line takes");
}

static bool read_note(const struct text_reader *reader, char *rest, struct note *note,
                      GError **error)
{
    if (note->kind == TRACE_NOTE_STATE) {
        for (note->value = 0; note->value < TRACE_STATES; note->value++)
            if (g_ascii_strcasecmp(rest, state_name((enum trace_state)note->value)) == 0)
                return true;
        return text_reader_reject(reader, error, rest,
                                  "is not running, blocked, preempted, unknown, worked or none");
    }
    const char *word = trace_note_has_value(note->kind) ? text_take_word(&rest) : "0";
    if (!g_ascii_string_to_signed(word, 10, INT64_MIN, INT64_MAX, &note->value, NULL))
        return text_reader_reject(reader, error, word, "is not a whole number of 64 bits");
    if (*rest == '\0')
        return text_reader_fail(reader, error, "the label is missing");
    note->label = rest;
    if (*rest != '"')
        return true;
    note->label = text_take_value(&rest);
    return note->label ? read_nothing(reader, rest, error)
                       : text_reader_fail(reader, error, "a quotation is not closed");
}

static bool read_operands(struct text_reader *reader, enum text_keyword keyword, char *rest,
                          struct event *event, GError **error)
{
    static const enum event_kind kinds[TEXT_KEYWORD_COUNT] = {
        [TEXT_ENTER] = EVENT_ENTER,        [TEXT_LEAVE] = EVENT_LEAVE,
        [TEXT_TAILCALL] = EVENT_TAIL_CALL, [TEXT_TAILLEAVE] = EVENT_LEAVE,
        [TEXT_INHERIT] = EVENT_FRAME,      [TEXT_UNWIND] = EVENT_UNWIND,
        [TEXT_DEPTH] = EVENT_DEPTH,        [TEXT_GAP] = EVENT_SUSPEND,
        [TEXT_RESUME] = EVENT_TIME,        [TEXT_END] = EVENT_END,
    };
    if (keyword >= TEXT_NOTE) {
        event->kind = EVENT_NOTE;
        event->note = (struct note){.kind = (enum trace_note)(keyword - TEXT_NOTE)};
        return read_note(reader, rest, &event->note, error);
    }
    event->kind = kinds[keyword];
    switch (keyword) {
    case TEXT_TAILLEAVE:
        event->ended = ENDED_TAILCALL;
        return read_name(reader, rest, event, error);
    case TEXT_INHERIT: {
        const char *word = text_take_word(&rest);
        uint64_t hop = 0;
        if (!parse_number(word, &hop) || hop > TRACE_FLAT_HOP)
            return text_reader_reject(reader, error, word,
                                      "is not a hop from 0 to 9; the form is 'inherit HOP NAME'");
        event->hop = (uint32_t)hop;
        event->count = EVENT_ON_TOP;
        return read_name(reader, rest, event, error);
    }
    case TEXT_UNWIND:
    case TEXT_DEPTH:
        return parse_number(rest, &event->count) ||
               text_reader_reject(reader, error, rest, "is not a number of frames");
    case TEXT_END:
        event->ended = ENDED_UNFINISHED;
        if (g_ascii_strcasecmp(rest, ended_name(ENDED_UNWOUND)) != 0)
            return read_nothing(reader, rest, error);
        event->ended = ENDED_UNWOUND;
        return true;
    case TEXT_GAP:
    case TEXT_RESUME:
        return read_nothing(reader, rest, error);
    default:
        return read_name(reader, rest, event, error);
    }
}

static bool take_keyword(const struct text_reader *reader, char **rest, enum text_keyword *keyword,
                         GError **error)
{
    *keyword = **rest == 'e' ? TEXT_ENTER : TEXT_LEAVE;
    if (G_LIKELY(skip_word(rest, text_keywords[*keyword])))
        return true;
    const char *word = text_take_word(rest);
    if (*word == '\0')
        return text_reader_fail(reader, error, "it has too few fields; " TEXT_LINE_FORM);
    *keyword = text_find_keyword(word);
    return *keyword < TEXT_KEYWORD_COUNT ||
           text_reader_reject(reader, error, word, "is not a keyword; " TEXT_LINE_FORM);
}

static bool read_event(struct text_reader *reader, char *rest, struct event *event, GError **error)
{
    int64_t at_ns = 0;
    enum text_keyword keyword = TEXT_ENTER;
    if (!take_time(reader, &rest, &at_ns, error))
        return false;
    struct imported_thread *thread = &take_thread(reader, &rest)->imported;
    if (!take_keyword(reader, &rest, &keyword, error))
        return false;
    if (thread->ended)
        return text_reader_reject(reader, error, reader->latest_thread->word,
                                  "is a thread that has ended; give a new thread a new word");
    if (at_ns < thread->last_ns)
        return text_reader_fail(reader, error,
                                "time goes back within the thread, from %" PRIu64 " to %" PRIu64
                                "; put each thread's lines in order",
                                reader->origin_ns + (uint64_t)thread->last_ns,
                                reader->origin_ns + (uint64_t)at_ns);
    importer_stamp(&reader->importer, thread, at_ns, event);
    thread->ended = keyword == TEXT_END;
    return read_operands(reader, keyword, rest, event, error);
}

static bool next(struct source *source, struct event *event, GError **error)
{
    struct text_reader *reader = (struct text_reader *)source;
    char *line = NULL;
    while (take_line(reader, &line, error)) {
        if (!line)
            return importer_end_next_thread(&reader->importer, event);
        if (is_ignored(line))
            continue;
        if (!g_ascii_isalpha(*line))
            return read_event(reader, line, event, error);
        if (!text_read_description(reader, line, error))
            break;
    }
    return false;
}

static void start(struct source *source, const struct source_scope *scope G_GNUC_UNUSED)
{
    struct text_reader *reader = (struct text_reader *)source;
    importer_rewind(&reader->importer);
    reader->line_number = 0;
}

static void close_reader(struct source *source)
{
    struct text_reader *reader = (struct text_reader *)source;
    g_hash_table_unref(reader->labels);
    g_hash_table_unref(reader->threads);
    g_hash_table_unref(reader->processes);
    g_hash_table_unref(reader->modules);
    importer_clear(&reader->importer);
    g_free(reader);
}

/* What such a line says is wanted before the first reading. */
static bool is_about_trace(const char *line)
{
    const char *subject = text_descriptions[TEXT_TRACE].subject;
    return g_ascii_strncasecmp(line, subject, strlen(subject)) == 0;
}

/* Times stay as they are if the first one fits. If not, as with times since 1970,
 * they count from the earliest, which takes a reading of the whole file to find. */
static bool find_origin(struct text_reader *reader, GError **error)
{
    struct source *source = &reader->importer.source;
    bool is_empty = true;
    char *line = NULL;
    start(source, NULL);
    while (take_line(reader, &line, error)) {
        if (!line)
            return !is_empty || error_fail(error, "%s: it holds only comments and blank lines; %s",
                                           source->path, TEXT_LINE_FORM);
        if (is_ignored(line))
            continue;
        is_empty = false;
        if (g_ascii_isalpha(*line)) {
            if (is_about_trace(line) && !text_read_description(reader, line, error))
                return false;
            continue;
        }
        uint64_t time_ns = 0;
        if (!parse_number(text_take_word(&line), &time_ns))
            return true;
        if (reader->origin_ns == 0 && time_ns <= (uint64_t)SOURCE_MAX_NS)
            return true;
        if (reader->origin_ns == 0 || time_ns < reader->origin_ns)
            reader->origin_ns = MAX(time_ns, 1);
    }
    return false;
}

static guint hash_text(gconstpointer text)
{
    return (guint)XXH3_64bits(text, strlen(text));
}

struct source *text_reader_open(const struct importer *importer, GError **error)
{
    struct text_reader *reader = g_new(struct text_reader, 1);
    *reader = (struct text_reader){
        .importer = *importer,
        .line_end = strchr(importer->at, '\r') && !strchr(importer->at, '\n') ? '\r' : '\n',
        .labels = g_hash_table_new_full(hash_text, g_str_equal, NULL, g_free),
        .threads = g_hash_table_new(hash_text, g_str_equal),
        .processes = g_hash_table_new_full(hash_text, g_str_equal, g_free, NULL),
        .modules = g_hash_table_new_full(hash_text, g_str_equal, g_free, NULL),
    };
    struct source *source = &reader->importer.source;
    source->format = "text";
    source->start = start;
    source->next = next;
    source->count = text_census_count;
    source->close = close_reader;
    if (!find_origin(reader, error)) {
        close_reader(source);
        return NULL;
    }
    if (reader->origin_ns > 0 && reader->origin_ns <= INT64_MAX)
        source->start_realtime_ns = (int64_t)reader->origin_ns;
    return source;
}
