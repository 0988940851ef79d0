/* The records of an MMProfiler log, in both of its layouts. */
#ifndef FORMATS_IMPORT_MMPROFILER_RECORD_H
#define FORMATS_IMPORT_MMPROFILER_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mmprofiler_layout {
    MMPROFILER_CURRENT, /* names in UTF-16 */
    MMPROFILER_OLDER,   /* names in UTF-8 */
};

enum mmprofiler_type {
    MMPROFILER_ENTER = 1,
    MMPROFILER_LEAVE = 2,
    MMPROFILER_TAIL_CALL = 3,
};

enum mmprofiler_status {
    MMPROFILER_WHOLE,
    MMPROFILER_CUT_OFF,
    MMPROFILER_INVALID,
};

struct mmprofiler_record {
    enum mmprofiler_type type;
    uint32_t thread;
    uint64_t method;
    double seconds;
    const char *name; /* of an enter: the method as declared, in the layout's encoding */
    size_t name_bytes;
    size_t size_bytes;
};

enum mmprofiler_status mmprofiler_parse(enum mmprofiler_layout layout, const char *bytes,
                                        size_t size_bytes, struct mmprofiler_record *record);
/* The layout under which more records make sense. False if neither gives any. */
bool mmprofiler_find_layout(const char *bytes, size_t size_bytes, enum mmprofiler_layout *layout);
/* In UTF-8, as functions are named. One that is empty or not text is made of the id. */
char *mmprofiler_name(enum mmprofiler_layout layout, const struct mmprofiler_record *record);

#endif
