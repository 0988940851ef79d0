/* Decodes the few A64 instructions that stand in epilogues and stubs. */
#include "libtrace/arch/code.h"

enum {
    LINK_REGISTER = 30,
    PROLOGUE_INSTRUCTIONS = 48,
    EPILOGUE_INSTRUCTIONS = 64,
    STUB_HOPS = 3,
    SMALLEST_PAGE_BYTES = 4096,
};

/* An instruction is of a kind if it has these bits under this mask. */
#define B 0xfc000000, 0x14000000
#define BL 0xfc000000, 0x94000000
#define BR 0xfffffc1f, 0xd61f0000
#define B_NE 0xff00001f, 0x54000001
#define HINT 0xfffff01f, 0xd503201f /* bti and the signing of return addresses among them */
#define BRANCH_OR_SYSTEM 0x1c000000, 0x14000000
#define ADRP_X16 0x9f00001f, 0x90000010
#define LDR_FROM_X16 0xffc003e0, 0xf9400200
#define ADD_TO_X16 0xffc003ff, 0x91000210
#define ADD_TO_SP 0xff80001f, 0x9100001f
#define LDP_FROM_SP 0xfe4003e0, 0xa84003e0
#define LDP_POP 0x3bc003e0, 0x28c003e0
#define LDR_FROM_SP 0xfec003e0, 0xf84003e0
#define LDR_POP 0x3b600fe0, 0x384007e0
#define SUB_FROM_SP 0xff8003ff, 0xd10003ff
#define STP_PUSH 0xffc003e0, 0xa98003e0
#define STP_PUSH_DOUBLES 0xffc003e0, 0x6d8003e0
#define STR_PUSH 0xfbe00fe0, 0xf8000fe0
#define PUSH_X16_X30 0xffffffff, 0xa9bf7bf0 /* how lazy binding begins */

static bool is(const uint32_t *at, uint32_t mask, uint32_t bits)
{
    return (*at & mask) == bits;
}

static uintptr_t field(const uint32_t *at, int lowest, int bits)
{
    return *at >> lowest & ((1U << bits) - 1);
}

static uintptr_t extend_sign(uintptr_t value, int bits)
{
    uintptr_t sign = (uintptr_t)1 << (bits - 1);
    return (value ^ sign) - sign;
}

static uintptr_t branch_target(const uint32_t *at)
{
    return (uintptr_t)at + extend_sign(field(at, 0, 26), 26) * sizeof *at;
}

static const uint32_t *past_hint(const uint32_t *at)
{
    return at + is(at, HINT);
}

static bool loads_link_register(const uint32_t *at)
{
    bool is_first = field(at, 0, 5) == LINK_REGISTER;
    return is(at, LDP_FROM_SP) ? is_first || field(at, 10, 5) == LINK_REGISTER
                               : is_first && is(at, LDR_FROM_SP);
}

/* A branch leaves the function once the return address is back and the frame is given up. */
bool code_epilogue_jumps(uintptr_t at, uintptr_t stack_pointer, uintptr_t call_return,
                         struct tail_call *tail)
{
    (void)stack_pointer;
    (void)call_return;
    bool has_link = false;
    bool has_popped = false;
    const uint32_t *next = (const uint32_t *)at;
    for (int i = 0; i < EPILOGUE_INSTRUCTIONS; i++, next++) {
        if (is(next, B) || is(next, BR)) {
            tail->target = is(next, B) ? branch_target(next) : 0;
            tail->jump_end = (uintptr_t)(next + 1);
            return has_link && has_popped;
        }
        /* The stack protector has a b.ne. */
        if (is(next, BRANCH_OR_SYSTEM) && !is(next, HINT) && !is(next, B_NE))
            return false;
        has_link |= loads_link_register(next);
        has_popped |= is(next, ADD_TO_SP) || is(next, LDP_POP) || is(next, LDR_POP);
    }
    return false;
}

bool code_may_call_hook(uintptr_t function, struct site site)
{
    const uint32_t *first = (const uint32_t *)function;
    const uint32_t *last = first + PROLOGUE_INSTRUCTIONS;
    const uint32_t *call = (const uint32_t *)site.hook_return - 1;
    /* The next page may not be there to read. */
    if ((uintptr_t)last / SMALLEST_PAGE_BYTES != function / SMALLEST_PAGE_BYTES ||
        is(past_hint(first), PUSH_X16_X30) || !is(call, BL))
        return true;
    for (const uint32_t *at = first; at <= last; at++)
        if (is(at, BL) && branch_target(at) == branch_target(call))
            return true;
    return false;
}

/* A PLT entry, one of stubs.S, or what the linker puts in for a branch that is too far; or 0. */
static uintptr_t stub_target(const uint32_t *at)
{
    if (!is(at, ADRP_X16))
        return 0;
    uintptr_t pages = extend_sign(field(at, 5, 19) << 2 | field(at, 29, 2), 21);
    uintptr_t page = ((uintptr_t)at / SMALLEST_PAGE_BYTES + pages) * SMALLEST_PAGE_BYTES;
    const uint32_t *second = at + 1;
    uintptr_t offset = field(second, 10, 12);
    if (is(second, ADD_TO_X16) && is(second + 1, BR))
        return page + offset;
    if (is(second, LDR_FROM_X16) && is(second + 1 + is(second + 1, ADD_TO_X16), BR))
        return ((const uintptr_t *)page)[offset];
    return 0;
}

uintptr_t code_follow_stubs(uintptr_t address)
{
    for (int hop = 0; hop < STUB_HOPS && address; hop++) {
        uintptr_t target = stub_target(past_hint((const uint32_t *)address));
        if (!target)
            break;
        address = target;
    }
    return address;
}

bool code_is_signal_return(uintptr_t address)
{
    /* mov x8, SYS_rt_sigreturn; svc 0 */
    const uint32_t *at = (const uint32_t *)address;
    return at && at[0] == 0xd2801168 && at[1] == 0xd4000001;
}

/* How far an instruction of a prologue lowers the stack pointer. */
static uintptr_t bytes_pushed(const uint32_t *at)
{
    if (is(at, SUB_FROM_SP))
        return field(at, 10, 12) << 12 * field(at, 22, 1);
    if (is(at, STP_PUSH) || is(at, STP_PUSH_DOUBLES))
        return -extend_sign(field(at, 15, 7), 7) * sizeof(uint64_t);
    return is(at, STR_PUSH) ? -extend_sign(field(at, 12, 9), 9) : 0;
}

/* A return address has no fixed place in a frame, so the frame's size is read from the prologue. */
bool code_is_called_at(uintptr_t caller_stack_pointer, struct site site, uintptr_t stack_pointer)
{
    const uint32_t *at = (const uint32_t *)site.function;
    if (site.hook_return - site.function > PROLOGUE_INSTRUCTIONS * sizeof *at)
        return false;
    for (; (uintptr_t)at < site.hook_return; at++)
        stack_pointer += bytes_pushed(at);
    return stack_pointer == caller_stack_pointer;
}
