/* The keywords, fields and quoting of the text trace. */
#include "formats/import/text_syntax.h"

#include <string.h>

const char *const text_keywords[TEXT_KEYWORD_COUNT] = {
    [TEXT_ENTER] = "enter",
    [TEXT_LEAVE] = "leave",
    [TEXT_TAILCALL] = "tailcall",
    [TEXT_TAILLEAVE] = "tailleave",
    [TEXT_INHERIT] = "inherit",
    [TEXT_UNWIND] = "unwind",
    [TEXT_DEPTH] = "depth",
    [TEXT_GAP] = "gap",
    [TEXT_RESUME] = "resume",
    [TEXT_END] = "end",
    [TEXT_NOTE + TRACE_NOTE_MARK] = "mark",
    [TEXT_NOTE + TRACE_NOTE_PROBE_BEGIN] = "probe",
    [TEXT_NOTE + TRACE_NOTE_PROBE_END] = "endprobe",
    [TEXT_NOTE + TRACE_NOTE_UNMEASURED] = "unmeasured",
    [TEXT_NOTE + TRACE_NOTE_VALUE] = "value",
    [TEXT_NOTE + TRACE_NOTE_COUNT] = "count",
    [TEXT_NOTE + TRACE_NOTE_READING] = "reading",
    [TEXT_NOTE + TRACE_NOTE_MISSED] = "missed",
    [TEXT_NOTE + TRACE_NOTE_STATE] = "state",
};

enum text_keyword text_find_keyword(const char *word)
{
    enum text_keyword keyword = 0;
    while (keyword < TEXT_KEYWORD_COUNT && g_ascii_strcasecmp(word, text_keywords[keyword]) != 0)
        keyword++;
    return keyword;
}

static const struct text_field trace_fields[] = {
    {"clock", TEXT_STRING, offsetof(struct source, clock)},
    {"realtime_ns", TEXT_INTEGER, offsetof(struct source, start_realtime_ns)},
    {"hook_samples", TEXT_SIZE, offsetof(struct source, hook_cost.samples)},
    {"hook_inside_ns", TEXT_REAL, offsetof(struct source, hook_cost.inside_ns)},
    {"hook_outside_ns", TEXT_REAL, offsetof(struct source, hook_cost.outside_ns)},
    {"hook_spread_ns", TEXT_REAL, offsetof(struct source, hook_cost.spread_ns)},
    {0},
};

static const struct text_field module_fields[] = {
    {"path", TEXT_STRING, offsetof(struct module, path)},
    {"build_id", TEXT_BYTES, offsetof(struct module, build_id)},
    {"identity", TEXT_ADDRESS, offsetof(struct module, identity)},
    {0},
};

static const struct text_field process_fields[] = {
    {"pid", TEXT_INTEGER, offsetof(struct process, pid)},
    {"parent", TEXT_PROCESS_ID, offsetof(struct process, parent)},
    {"creator", TEXT_THREAD_ID, offsetof(struct process, creator_thread)},
    {"host", TEXT_STRING, offsetof(struct process, host)},
    {"rank", TEXT_INTEGER, offsetof(struct process, rank)},
    {"command", TEXT_STRING, offsetof(struct process, command)},
    {"start_ns", TEXT_TIME, offsetof(struct process, start_ns)},
    {"end_ns", TEXT_TIME, offsetof(struct process, end_ns)},
    {"exit_code", TEXT_INTEGER, offsetof(struct process, exit_code)},
    {"signal", TEXT_INTEGER, offsetof(struct process, signal)},
    {"signal_thread", TEXT_THREAD_ID, offsetof(struct process, signal_thread)},
    {"exec", TEXT_FLAG, offsetof(struct process, ended_by_exec)},
    {0},
};

static const struct text_field thread_fields[] = {
    {"process", TEXT_PROCESS_ID, offsetof(struct thread, process)},
    {"fiber", TEXT_FLAG, offsetof(struct thread, is_fiber)},
    {"tid", TEXT_INTEGER, offsetof(struct thread, tid)},
    {"name", TEXT_STRING, offsetof(struct thread, name)},
    {"creator", TEXT_THREAD_ID, offsetof(struct thread, creator)},
    {"created_ns", TEXT_TIME, offsetof(struct thread, created_ns)},
    {"start_ns", TEXT_TIME, offsetof(struct thread, start_ns)},
    {"end_ns", TEXT_TIME, offsetof(struct thread, end_ns)},
    {"cpu_ns", TEXT_INTEGER, offsetof(struct thread, cpu_ns)},
    {0},
};

static const struct text_field function_fields[] = {
    {"name", TEXT_STRING, offsetof(struct function, name)},
    {"signature", TEXT_STRING, offsetof(struct function, signature)},
    {"symbol", TEXT_STRING, offsetof(struct function, symbol)},
    {"file", TEXT_STRING, offsetof(struct function, file)},
    {"line", TEXT_LINE, offsetof(struct function, line)},
    {"system", TEXT_FLAG, offsetof(struct function, is_system)},
    {"module", TEXT_MODULE_ID, offsetof(struct function, place.module)},
    {"process", TEXT_PROCESS_ID, offsetof(struct function, process)},
    {"address", TEXT_ADDRESS, offsetof(struct function, place.address)},
    {"size", TEXT_SIZE, offsetof(struct function, size_bytes)},
    {0},
};

static const struct text_field anomaly_fields[] = {
    {"thread", TEXT_THREAD_ID, offsetof(struct anomaly, thread)},
    {"count", TEXT_INTEGER, offsetof(struct anomaly, count)},
    {"first_at_ns", TEXT_TIME, offsetof(struct anomaly, first_at_ns)},
    {"detail", TEXT_STRING, offsetof(struct anomaly, detail)},
    {0},
};

const struct text_description text_descriptions[TEXT_SUBJECT_COUNT] = {
    [TEXT_TRACE] = {"trace", trace_fields},          [TEXT_MODULE] = {"module", module_fields},
    [TEXT_PROCESS] = {"process", process_fields},    [TEXT_THREAD] = {"thread", thread_fields},
    [TEXT_FUNCTION] = {"function", function_fields}, [TEXT_ANOMALY] = {"anomaly", anomaly_fields},
};

char *text_take_word(char **rest)
{
    char *word = *rest;
    char *end = word;
    while (*end && !text_is_blank(*end))
        end++;
    *rest = text_skip_blanks(end);
    *end = '\0';
    return word;
}

char *text_take_value(char **rest)
{
    if (**rest != '"')
        return text_take_word(rest);
    char *value = *rest + 1;
    char *end = value;
    for (; *end != '"'; end++) {
        if (*end == '\\')
            end++;
        if (*end == '\0')
            return NULL;
    }
    *end = '\0';
    *rest = text_skip_blanks(end + 1);
    g_autofree char *plain = g_strcompress(value);
    return memcpy(value, plain, strlen(plain) + 1);
}

static bool is_printable(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return false;
    for (; *text; text = g_utf8_next_char(text)) {
        if (!g_unichar_isprint(g_utf8_get_char(text)))
            return false;
    }
    return true;
}

void text_append_value(GString *line, const char *value)
{
    bool printable = is_printable(value);
    if (printable && *value && !strpbrk(value, " \"")) {
        g_string_append(line, value);
        return;
    }
    /* Letters beyond ASCII stay as they are: every such byte of the value is excepted. */
    g_autoptr(GString) letters = g_string_new(NULL);
    for (const char *at = value; printable && *at; at++) {
        if ((guchar)*at >= 0x80)
            g_string_append_c(letters, *at);
    }
    g_autofree char *escaped = g_strescape(value, letters->str);
    g_string_append_printf(line, "\"%s\"", escaped);
}

/* GLib sets up a locale, under a lock, for the first number that it reads. Waiting for that lock
 * can set errno, which it takes for a bad number. So the first is read before there are threads. */
__attribute__((constructor)) static void read_first_number(void)
{
    g_ascii_strtoull("0", NULL, 10);
}

int64_t text_word_tid(const char *word)
{
    guint64 tid = 0;
    return g_ascii_string_to_unsigned(word, 10, 0, INT64_MAX, &tid, NULL) ? (int64_t)tid : UNKNOWN;
}
