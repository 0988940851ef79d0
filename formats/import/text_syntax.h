/* The words of the text trace, shared by its reader and `dump`.
 * docs/text-trace.md explains them. */
#ifndef FORMATS_IMPORT_TEXT_SYNTAX_H
#define FORMATS_IMPORT_TEXT_SYNTAX_H

#include "formats/source.h"

/* ---- Events: TIME THREAD KEYWORD ... ---- */

enum text_keyword {
    TEXT_ENTER,
    TEXT_LEAVE,
    TEXT_TAILCALL,
    TEXT_TAILLEAVE,
    TEXT_INHERIT, /* the last that names a function */
    TEXT_UNWIND,
    TEXT_DEPTH,
    TEXT_GAP,
    TEXT_RESUME,
    TEXT_END,
    TEXT_NOTE, /* the first of TRACE_NOTE_KINDS, in their order */
    TEXT_KEYWORD_COUNT = TEXT_NOTE + TRACE_NOTE_KINDS,
};

extern const char *const text_keywords[TEXT_KEYWORD_COUNT];
/* TEXT_KEYWORD_COUNT if it is none. */
enum text_keyword text_find_keyword(const char *word);

/* ---- Descriptions: SUBJECT WORD KEY=VALUE ... ---- */

enum text_subject {
    TEXT_TRACE,
    TEXT_MODULE,
    TEXT_PROCESS,
    TEXT_THREAD,
    TEXT_FUNCTION,
    TEXT_ANOMALY,
    TEXT_SUBJECT_COUNT,
};

enum text_type {
    TEXT_STRING,  /* const char *, or NULL */
    TEXT_BYTES,   /* GBytes *, or NULL; in hexadecimal */
    TEXT_INTEGER, /* int64_t, or UNKNOWN */
    TEXT_TIME,    /* the same, from 0 to SOURCE_MAX_NS, on the events' clock */
    TEXT_LINE,    /* uint32_t, or 0 */
    TEXT_SIZE,    /* uint64_t, or 0 */
    TEXT_ADDRESS, /* the same, in hexadecimal */
    TEXT_REAL,    /* double, or 0 */
    TEXT_FLAG,    /* bool; the key stands alone */
    /* uint32_t ids, or 0; written as the word of their description */
    TEXT_MODULE_ID,
    TEXT_PROCESS_ID,
    TEXT_THREAD_ID,
};

struct text_field {
    const char *key;
    enum text_type type;
    size_t offset; /* in the subject's struct: source, module, process, ... */
};

struct text_description {
    const char *subject;
    const struct text_field *fields; /* until one with no key */
};

extern const struct text_description text_descriptions[TEXT_SUBJECT_COUNT];

/* The other kinds follow from the events and the caps. */
static inline bool text_describes_anomaly(enum anomaly_kind kind)
{
    return kind == ANOMALY_UNDERFLOW || kind == ANOMALY_LOST || kind == ANOMALY_DAMAGED ||
           (kind >= ANOMALY_NO_SYMBOLS && kind <= ANOMALY_LATE_TICKS);
}

static inline bool text_is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline char *text_skip_blanks(char *at)
{
    while (text_is_blank(*at))
        at++;
    return at;
}

/* Ends the word at *rest with a NUL, and moves *rest to the next one. */
char *text_take_word(char **rest);
/* The same for a word that may be in double quotes. NULL if they are not closed. */
char *text_take_value(char **rest);
/* What text_take_value reads back as `value`. */
void text_append_value(GString *line, const char *value);
/* The tid that a thread's word stands for, or UNKNOWN. */
int64_t text_word_tid(const char *word);

#endif
