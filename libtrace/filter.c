/* Looks addresses up in the filter that `tranalyze filter` made. */
#include "libtrace/filter.h"

#include "libtrace/checksum.h"
#include "libtrace/loss.h"
#include "libtrace/upkeep.h"

#include <errno.h>

uintptr_t filter_roles[FILTER_REMEMBERED];

long filter_load(void)
{
    const struct trace_control *control = &process.output.first.control;
    if (!control->filter_offset)
        return 0;
    struct trace_filter *filter = kernel_map_private(control->filter_bytes);
    long error = filter ? kernel_read(process.output.descriptor, filter, control->filter_bytes,
                                      control->filter_offset)
                        : -ENOMEM;
    if (error)
        return error;
    process.filter = filter;
    process.first_level = filter->has_under ? 0 : 1;
    if (filter->has_under || filter->depth)
        process.last_level = filter->depth ? filter->depth : UINT32_MAX;
    return 0;
}

const struct trace_filter_module *filter_find_module(uint64_t build, const char *path)
{
    const struct trace_filter *filter = process.filter;
    if (!filter)
        return NULL;
    const char *name = path;
    for (const char *at = path; *at; at++)
        name = *at == '/' ? at + 1 : name;
    bool has_namesake = false;
    const struct trace_filter_module *module =
        trace_filter_find(filter, build, checksum_of(name, line_length(name)), &has_namesake);
    if (!module && has_namesake) {
        LINE_SAY(path, ": " TRACE_FILTER_IS_STALE "; running unrecorded");
        __atomic_store_n(&process.status, PROCESS_OFF, __ATOMIC_RELEASE);
        process_change_gate();
    }
    return module;
}

static enum trace_role search(const struct trace_filter_module *module, uint64_t address)
{
    const struct trace_filter_range *ranges = trace_filter_ranges(process.filter);
    uint32_t low = module->first_range;
    for (uint32_t high = module->end_range; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (address < ranges[middle].address)
            high = middle;
        else if (address - ranges[middle].address >= ranges[middle].bytes)
            low = middle + 1;
        else
            return ranges[middle].role;
    }
    return TRACE_ROLE_PLAIN;
}

/* It may be another build under another name, or just another program of the run. */
static void tell_of_unknown_program(void)
{
    static const char remark[] = "the filter was made for another program or build, so none of "
                                 "this one's functions match it";
    static bool is_told;
    struct upkeep upkeep;
    if (__atomic_exchange_n(&is_told, true, __ATOMIC_RELAXED) || !upkeep_begin(&upkeep))
        return;
    LINE_SAY(program_invocation_name, ": ", remark);
    loss_remark(program_invocation_name, remark);
    upkeep_end(&upkeep, TRACE_GAP_SYMBOLS);
}

enum trace_role filter_role(uintptr_t address)
{
    uintptr_t cached = filter_cached_role(address);
    if (cached <= TRACE_ROLE_UNDER)
        return (enum trace_role)cached;
    const struct trace_filter_module *module = NULL;
    uint64_t values[2];
    const struct recorder *recorder = thread_local_state.recorder;
    if (!recorder || !recorder->scratch) {
        while (!modules_find_filtered(address, values, &module) && process_is_recording())
            upkeep_describe_site((struct site){address, address, address});
        if (!module && process.filter->range_count && modules_is_executable(address))
            tell_of_unknown_program();
    }
    enum trace_role role = module ? search(module, values[1]) : TRACE_ROLE_PLAIN;
    /* While a library is being unloaded, its addresses are about to mean something else. */
    if (__atomic_load_n(&process_page.unloading, __ATOMIC_ACQUIRE) <= 0)
        __atomic_store_n(filter_place(address), address << FILTER_ROLE_BITS | role,
                         __ATOMIC_RELAXED);
    return role;
}

void filter_forget(void)
{
    for (int i = 0; process.filter && i < FILTER_REMEMBERED; i++)
        __atomic_store_n(&filter_roles[i], 0, __ATOMIC_RELAXED);
}
