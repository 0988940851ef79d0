/* Keeps one thread's frames. */
#include "analyzer/rebuild/stack.h"

enum {
    FIRST_CAPACITY = 16
};

static void reserve(struct stack *stack, size_t height, size_t capacity)
{
    stack->bottom = g_realloc_n(stack->bottom, capacity + 1, stack->frame_bytes);
    stack->top = stack_frame(stack, height);
    stack->last = stack_frame(stack, capacity);
}

void stack_begin(struct stack *stack, struct sink *sink, struct thread *thread, int64_t at_ns)
{
    *stack = (struct stack){.thread = thread, .frame_bytes = sink->type->frame_bytes};
    reserve(stack, 0, FIRST_CAPACITY);
    *stack->bottom = (struct frame){.start_ns = at_ns, .hop = STACK_BOTTOM_HOP};
    if (sink->type->begin)
        sink->type->begin(sink, stack, at_ns);
}

void stack_end(struct stack *stack, struct sink *sink, int64_t at_ns)
{
    if (sink->type->end)
        sink->type->end(sink, stack, at_ns);
    g_clear_pointer(&stack->bottom, g_free);
}

void stack_add_gap(struct stack *stack, struct sink *sink, int64_t start_ns, int64_t length_ns)
{
    if (length_ns <= 0)
        return;
    if (sink->type->gap)
        sink->type->gap(sink, stack, start_ns, length_ns);
    stack->gap_ns += length_ns;
}

void stack_grow(struct stack *stack)
{
    size_t height = stack_height(stack, stack->top);
    reserve(stack, height, height * 2);
}
