/* Fills and empties tables of slots. */
#include "libtrace/slots.h"

#include "formats/binary/format.h"

void slots_clear(struct slot_table *slots)
{
    for (uint32_t i = 0; i < slots->filled; i++)
        slots->entries[slots->filled_entries[i]].site.hook_return = 0;
    slots->filled = 0;
}

struct slot *slots_insert(struct slot_table *slots, struct site site, uint32_t number)
{
    if (slots->filled > slots->mask / 2)
        slots_clear(slots);
    struct slot *slot = slots_probe(slots->entries, slots->mask, site);
    /* Listed first, in case a signal handler jumps away from here. */
    slots->filled_entries[slots->filled] = (uint32_t)(slot - slots->entries);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    slots->filled++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    slot->site = site;
    slot->code = (uint16_t)trace_slot_code(number);
    slot->code_bytes = number < TRACE_SHORT_SLOTS ? 1 : 2;
    return slot;
}
