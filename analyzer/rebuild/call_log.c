/* Begins and sends the pages of a call log. */
#include "analyzer/rebuild/call_log.h"

enum {
    MOST_PAGES = 4
};

static void begin_page(struct call_log *log)
{
    log->page = conveyor_take(log->conveyor);
    log->place += LOG_PAGE_ENTRIES - log_index(log->place);
    log->steps = 0;
}

static void send_page(struct call_log *log)
{
    struct log_page *page = log->page;
    page->length = log_index(log->place);
    page->site_functions = g_array_new(false, false, sizeof(uint32_t));
    for (; log->sites_sent < log->catalog->sites->len; log->sites_sent++) {
        uint32_t function =
            log->sites_sent ? catalog_site(log->catalog, log->sites_sent)->function : 0;
        g_array_append_val(page->site_functions, function);
    }
    conveyor_send(log->conveyor, page);
}

void call_log_open(struct call_log *log, const struct catalog *catalog, conveyor_work *work,
                   void *data)
{
    *log = (struct call_log){
        .conveyor = conveyor_new("sums", sizeof(struct log_page), MOST_PAGES, work, data),
        .catalog = catalog,
    };
    begin_page(log);
}

static void make_room(struct call_log *log)
{
    if (!call_log_is_full(log) && log->steps < LOG_PAGE_STEPS)
        return;
    send_page(log);
    begin_page(log);
}

static void add_step(struct call_log *log, const struct log_step *step)
{
    make_room(log);
    log->page->entries[log_index(log->place++)] = (struct log_entry){0};
    __builtin_prefetch((char *)&log->page->steps[log->steps] + LOG_PREFETCH_BYTES, 1);
    log->page->steps[log->steps++] = *step;
}

void call_log_choose(struct call_log *log, uint32_t thread, size_t depth)
{
    uint32_t first_depth = (uint32_t)(depth - depth % LOG_DEPTHS);
    if (call_log_has_chosen(log, thread, depth))
        return;
    add_step(log, &(struct log_step){.kind = LOG_CHOOSE, .thread = thread, .depth = first_depth});
    log->thread = thread;
    log->first_depth = first_depth;
}

void call_log_step(struct call_log *log, const struct log_step *step)
{
    call_log_choose(log, step->thread, step->depth);
    add_step(log, step);
    if (step->kind == LOG_END_THREAD)
        log->thread = 0;
}

uint64_t call_log_enter_slowly(struct call_log *log, uint32_t thread, uint32_t site, size_t depth,
                               int64_t start_ns)
{
    call_log_choose(log, thread, depth);
    make_room(log);
    if (site < LOG_SITES)
        return call_log_add(log, site, depth, start_ns, LOG_OPEN);
    add_step(log,
             &(struct log_step){
                 .kind = LOG_ENTER, .site = site, .depth = (uint32_t)depth, .start_ns = start_ns});
    return 0;
}

void call_log_close(struct call_log *log)
{
    if (!log->conveyor)
        return;
    send_page(log);
    conveyor_finish(g_steal_pointer(&log->conveyor));
}
