/* Lists calls in the order in which they began, in pages that go to the forest on another
 * core. A call that ends while its page is still here gets its duration in place, so the
 * forest takes most calls whole, with no branch between enters and leaves.
 *
 * Cores that share no cache pass only a few bytes a nanosecond. So an entry is 8 bytes,
 * and whatever does not fit in one is a step. */
#ifndef ANALYZER_REBUILD_CALL_LOG_H
#define ANALYZER_REBUILD_CALL_LOG_H

#include "analyzer/rebuild/conveyor.h"
#include "formats/catalog.h"
#include "formats/rarely.h"

enum {
    LOG_DEPTH_BITS = 8,
    LOG_DEPTHS = 1 << LOG_DEPTH_BITS,
    LOG_SITES = 1 << (32 - LOG_DEPTH_BITS),
    LOG_OPEN = UINT16_MAX, /* in place of a duration: a step will end the call */
    LOG_PAGE_ENTRIES = 1 << 16,
    LOG_PAGE_STEPS = 1 << 13,
    /* The other core has read a page's lines, and is slow to give them up. */
    LOG_PREFETCH_BYTES = 2048,
};

struct log_entry {
    uint32_t site_and_depth; /* 0 stands for the page's next step */
    uint32_t outcome;        /* the descendants, and in the lower half busy_ns */
};

enum log_step_kind {
    LOG_ENTER,         /* site, depth, start_ns */
    LOG_END_CALL,      /* the open one at `depth`: start_ns, busy_ns, descendants */
    LOG_END_INHERITED, /* the same for a frame that adds no call */
    LOG_CHOOSE,        /* thread, and the depth that entries count from: for all that follows */
    LOG_END_THREAD,    /* the chosen one */
};

struct log_step {
    enum log_step_kind kind;
    uint32_t thread, site, depth;
    int64_t start_ns, busy_ns, descendants;
};

struct log_page {
    /* The function of each site that the catalog has gained since the last page. The
     * forest frees it. */
    GArray *site_functions;
    size_t length;
    struct log_entry entries[LOG_PAGE_ENTRIES];
    /* Of each entry. Few are ever read, so the rest never leave this core. */
    int64_t starts_ns[LOG_PAGE_ENTRIES];
    struct log_step steps[LOG_PAGE_STEPS];
};

struct call_log {
    struct log_page *page;
    /* Of the next entry. Places run on through all pages, each of which begins at a
     * multiple of LOG_PAGE_ENTRIES. None is 0. */
    uint64_t place;
    size_t steps;                 /* in the page */
    uint32_t thread, first_depth; /* the chosen ones */
    uint32_t sites_sent;
    struct conveyor *conveyor;
    const struct catalog *catalog;
};

/* `work` gets each struct log_page. */
void call_log_open(struct call_log *log, const struct catalog *catalog, conveyor_work *work,
                   void *data);
/* Waits for the work on all pages. Does nothing the second time. */
void call_log_close(struct call_log *log);

/* For calls at that depth, and all others that differ only in the low LOG_DEPTH_BITS. */
void call_log_choose(struct call_log *log, uint32_t thread, size_t depth);
/* These two choose by themselves. */
uint64_t call_log_enter_slowly(struct call_log *log, uint32_t thread, uint32_t site, size_t depth,
                               int64_t start_ns);
void call_log_step(struct call_log *log, const struct log_step *step);

static inline uint32_t log_entry_site(struct log_entry entry)
{
    return entry.site_and_depth >> LOG_DEPTH_BITS;
}

static inline uint32_t log_entry_depth(struct log_entry entry)
{
    return entry.site_and_depth % LOG_DEPTHS;
}

static inline uint16_t log_entry_busy_ns(struct log_entry entry)
{
    return (uint16_t)entry.outcome;
}

static inline uint16_t log_entry_descendants(struct log_entry entry)
{
    return entry.outcome >> 16;
}

static inline bool call_log_has_chosen(const struct call_log *log, uint32_t thread, size_t depth)
{
    return log->thread == thread && depth - log->first_depth < LOG_DEPTHS;
}

static inline size_t log_index(uint64_t place)
{
    return place % LOG_PAGE_ENTRIES;
}

static inline bool call_log_is_full(const struct call_log *log)
{
    return log_index(log->place) == LOG_PAGE_ENTRIES - 1;
}

/* Adds a call where the log has chosen, and returns its place. The page and the entry must
 * have room for it. */
static inline uint64_t call_log_add(struct call_log *log, uint32_t site, size_t depth,
                                    int64_t start_ns, uint16_t busy_ns)
{
    size_t index = log_index(log->place);
    struct log_entry *entry = &log->page->entries[index];
    __builtin_prefetch((char *)entry + LOG_PREFETCH_BYTES, 1);
    entry->site_and_depth = site * LOG_DEPTHS + (uint32_t)depth % LOG_DEPTHS;
    entry->outcome = busy_ns;
    log->page->starts_ns[index] = start_ns;
    return log->place++;
}

/* Returns the call's place, or 0. */
static inline uint64_t call_log_enter(struct call_log *log, uint32_t thread, uint32_t site,
                                      size_t depth, int64_t start_ns)
{
    if (RARELY(!call_log_has_chosen(log, thread, depth) || call_log_is_full(log) ||
               site >= LOG_SITES))
        return call_log_enter_slowly(log, thread, site, depth, start_ns);
    return call_log_add(log, site, depth, start_ns, LOG_OPEN);
}

/* False if it takes a step. */
static inline bool call_log_end_in_place(struct call_log *log, uint64_t place, int64_t busy_ns,
                                         int64_t descendants)
{
    if (RARELY((place ^ log->place) >= LOG_PAGE_ENTRIES) ||
        RARELY((uint64_t)(busy_ns | descendants) >= LOG_OPEN))
        return false;
    log->page->entries[log_index(place)].outcome = (uint32_t)(descendants << 16 | busy_ns);
    return true;
}

#endif
