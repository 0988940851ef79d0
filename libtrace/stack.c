/* Grows and renames shadow stacks. */
#include "libtrace/stack.h"

#include "libtrace/process.h"

enum {
    FIRST_FRAMES = 8,
    GROWTH = 2
};

bool stack_grow(struct call_stack *stack, uint32_t depth)
{
    if (depth < stack->capacity)
        return true;
    size_t count = FIRST_FRAMES;
    while (count - 1 <= depth)
        count *= GROWTH;
    struct frame *floor = process_allocate(count * sizeof *floor);
    if (!floor)
        return false;
    floor->state = FRAME_FLOOR;
    floor->stack_pointer = UINTPTR_MAX;
    arch_copy(floor + 1, stack->frames, stack->capacity * sizeof *floor);
    stack->frames = floor + 1;
    stack->capacity = (uint32_t)count - 1;
    return true;
}

void stack_rename(struct call_stack *stack, uint64_t id, uint32_t image, uint64_t ticks)
{
    stack->id = id;
    stack->image = image;
    stack->turn = 0;
    stack->finished = false;
    stack->must_state = true;
    stack->missed_ends = stack->missed_begins = 0;
    for (uint32_t i = 0; i < stack->depth; i++) {
        stack->frames[i].call_id = 0;
        stack->frames[i].start_ticks = ticks;
    }
}

uint64_t stack_new_fiber_id(void)
{
    return trace_fiber_stack(
        __atomic_add_fetch(&process.output.header->last_fiber, 1, __ATOMIC_RELAXED));
}
