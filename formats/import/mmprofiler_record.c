/* Parses the packed little-endian records of an MMProfiler log. */
#include "formats/import/mmprofiler_record.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

enum {
    FIXED_BYTES = 25,
    MAX_NAME_CHARACTERS = 1 << 20,
};

/* Past any date, and still within 63 bits as nanoseconds. */
#define MAX_SECONDS 9e9

static const struct {
    size_t seconds, thread, method;
} offsets[] = {
    [MMPROFILER_CURRENT] = {.seconds = 5, .thread = 13, .method = 17},
    [MMPROFILER_OLDER] = {.thread = 5, .method = 9, .seconds = 17},
};

/* Takes the string that follows the record so far as its name. */
static enum mmprofiler_status take_name(enum mmprofiler_layout layout, const char *bytes,
                                        size_t size_bytes, struct mmprofiler_record *record)
{
    uint32_t characters = 0;
    size_t start = record->size_bytes + sizeof characters;
    if (start > size_bytes)
        return MMPROFILER_CUT_OFF;
    memcpy(&characters, bytes + record->size_bytes, sizeof characters);
    if (characters > MAX_NAME_CHARACTERS)
        return MMPROFILER_INVALID;

    size_t end = start;
    if (layout == MMPROFILER_CURRENT) {
        end += characters * sizeof(gunichar2);
        characters = 0;
    }
    for (; characters > 0 && end < size_bytes; characters--)
        end = (size_t)(g_utf8_next_char(bytes + end) - bytes);
    if (characters > 0 || end > size_bytes)
        return MMPROFILER_CUT_OFF;
    record->name = bytes + start;
    record->name_bytes = end - start;
    record->size_bytes = end;
    return MMPROFILER_WHOLE;
}

enum mmprofiler_status mmprofiler_parse(enum mmprofiler_layout layout, const char *bytes,
                                        size_t size_bytes, struct mmprofiler_record *record)
{
    if (size_bytes > 0 && (bytes[0] < MMPROFILER_ENTER || bytes[0] > MMPROFILER_TAIL_CALL))
        return MMPROFILER_INVALID;
    if (size_bytes < FIXED_BYTES)
        return MMPROFILER_CUT_OFF;
    *record = (struct mmprofiler_record){.type = (enum mmprofiler_type)bytes[0],
                                         .size_bytes = FIXED_BYTES};
    memcpy(&record->seconds, bytes + offsets[layout].seconds, sizeof record->seconds);
    memcpy(&record->thread, bytes + offsets[layout].thread, sizeof record->thread);
    memcpy(&record->method, bytes + offsets[layout].method, sizeof record->method);
    if (!(record->seconds >= 0 && record->seconds <= MAX_SECONDS))
        return MMPROFILER_INVALID;
    if (record->type != MMPROFILER_ENTER)
        return MMPROFILER_WHOLE;
    /* The first string is the method as instantiated, which the second replaces. */
    enum mmprofiler_status status = take_name(layout, bytes, size_bytes, record);
    return status == MMPROFILER_WHOLE ? take_name(layout, bytes, size_bytes, record) : status;
}

/* A thread or an address read as a time comes out absurdly small, and a name read in
 * the wrong encoding has NULs or is followed by no record. */
static size_t count_sensible(enum mmprofiler_layout layout, const char *bytes, size_t size_bytes)
{
    size_t count = 0;
    struct mmprofiler_record record;
    for (size_t at = 0;
         mmprofiler_parse(layout, bytes + at, size_bytes - at, &record) == MMPROFILER_WHOLE;
         at += record.size_bytes, count++) {
        if (record.method == 0 || (record.seconds > 0 && record.seconds < 1e-12) ||
            (layout == MMPROFILER_OLDER && record.name_bytes > 0 &&
             memchr(record.name, '\0', record.name_bytes)))
            break;
    }
    return count;
}

bool mmprofiler_find_layout(const char *bytes, size_t size_bytes, enum mmprofiler_layout *layout)
{
    size_t current = count_sensible(MMPROFILER_CURRENT, bytes, size_bytes);
    size_t older = count_sensible(MMPROFILER_OLDER, bytes, size_bytes);
    *layout = older > current ? MMPROFILER_OLDER : MMPROFILER_CURRENT;
    /* Any bytes may pass for one leave; a name, or more records, they do not. */
    size_t count = MAX(current, older);
    return count > 1 || (count == 1 && (bytes[0] == MMPROFILER_ENTER || size_bytes == FIXED_BYTES));
}

char *mmprofiler_name(enum mmprofiler_layout layout, const struct mmprofiler_record *record)
{
    g_autofree char *text = NULL;
    if (record->name_bytes > 0 && layout == MMPROFILER_OLDER) {
        text = g_utf8_make_valid(record->name, (gssize)record->name_bytes);
    } else if (record->name_bytes > 0) {
        g_autofree gunichar2 *aligned = g_memdup2(record->name, record->name_bytes);
        text = g_utf16_to_utf8(aligned, (glong)(record->name_bytes / sizeof *aligned), NULL, NULL,
                               NULL);
    }
    if (!text || !*text)
        return g_strdup_printf("method_0x%" PRIx64, record->method);
    GString *name = g_string_new(text);
    g_string_replace(name, ", ", ",", 0);
    return g_string_free(name, FALSE);
}
