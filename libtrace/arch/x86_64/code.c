/* Decodes the few x86-64 instructions that stand in epilogues and stubs. */
#include "libtrace/arch/code.h"

#include "libtrace/arch/machine.h"
#include "libtrace/line.h"

#include <stddef.h>

enum {
    RSP = 4,
    RBP = 5,
    NO_REGISTER = -1,
    FS_PREFIX = 0x64,
    EPILOGUE_INSTRUCTIONS = 64,
    STUB_HOPS = 3
};

struct instruction {
    const uint8_t *end;
    unsigned rex;
    bool is_16_bit;
    bool is_thread_local;
    unsigned opcode; /* 0x0fXX for the two-byte map, VEX forms included */

    /* With a ModRM byte: */
    int reg;
    int base; /* the operand itself unless in_memory */
    int index;
    int scale_bits;
    bool in_memory;
    bool from_rip;
    intptr_t displacement;
};

/* Of two or eight bytes, only the length is right. */
static intptr_t take_signed(struct instruction *instruction, int bytes)
{
    const uint8_t *at = instruction->end;
    instruction->end += bytes;
    if (bytes != 4)
        return bytes ? (int8_t)*at : 0;
    int32_t value;
    __builtin_memcpy(&value, at, sizeof value);
    return value;
}

static bool is_prefix(uint8_t byte)
{
    return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x3e || byte == FS_PREFIX;
}

static void take_opcode(struct instruction *instruction, const uint8_t *at)
{
    instruction->is_16_bit = instruction->is_thread_local = false;
    for (; is_prefix(*at); at++) {
        instruction->is_16_bit |= *at == 0x66;
        instruction->is_thread_local |= *at == FS_PREFIX;
    }
    instruction->rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
    unsigned opcode = *at++;
    if (opcode == 0xc5 || (opcode == 0xc4 && (*at++ & 0x1f) == 1)) {
        opcode = 0x0f;
        at++;
    }
    instruction->opcode = opcode == 0x0f ? 0x0f00U | *at++ : opcode;
    instruction->end = at;
}

static void take_operands(struct instruction *instruction)
{
    unsigned rex = instruction->rex;
    unsigned modrm = *instruction->end++;
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    bool has_sib = mode != 3 && base == RSP;
    instruction->reg = (int)((modrm >> 3 & 7) | (rex & 4) << 1);
    instruction->in_memory = mode != 3;
    instruction->index = NO_REGISTER;
    instruction->scale_bits = 0;
    if (has_sib) {
        unsigned sib = *instruction->end++;
        int index = (int)((sib >> 3 & 7) | (rex & 2) << 2);
        instruction->index = index == RSP ? NO_REGISTER : index;
        instruction->scale_bits = (int)(sib >> 6);
        base = sib & 7;
    }
    bool no_base = mode == 0 && base == RBP;
    instruction->base = no_base ? NO_REGISTER : (int)(base | (rex & 1) << 3);
    instruction->from_rip = no_base && !has_sib;
    instruction->displacement = take_signed(instruction, no_base || mode == 2 ? 4 : mode == 1);
}

static uintptr_t jump_operand(const struct instruction *jump, const uintptr_t *registers)
{
    if (jump->from_rip)
        return *(const uintptr_t *)(jump->end + jump->displacement);
    if (!registers)
        return 0;
    uintptr_t value = jump->base == NO_REGISTER ? 0 : registers[jump->base];
    if (!jump->in_memory)
        return value;
    if (jump->index != NO_REGISTER)
        value += registers[jump->index] << jump->scale_bits;
    value += (uintptr_t)jump->displacement;
    return jump->is_thread_local ? *(const uintptr_t __seg_fs *)value : *(const uintptr_t *)value;
}

bool code_is_jump(uintptr_t at, const uintptr_t *registers, struct tail_call *tail)
{
    struct instruction jump;
    take_opcode(&jump, (const uint8_t *)at);
    if (jump.opcode == 0xe9 || jump.opcode == 0xeb) {
        intptr_t distance = take_signed(&jump, jump.opcode == 0xe9 ? 4 : 1);
        tail->target = (uintptr_t)(jump.end + distance);
    } else if (jump.opcode == 0xff && (*jump.end >> 3 & 7) == 4) {
        take_operands(&jump);
        tail->target = jump_operand(&jump, registers);
    } else {
        return false;
    }
    tail->jump_end = (uintptr_t)jump.end;
    return true;
}

/* How far an epilogue has moved the stack pointer. */
struct teardown {
    uintptr_t bytes;
    bool by_frame_pointer; /* and so by an amount that is not known */
    bool just_moved;
};

/* What follows an opcode. */
enum form {
    UNKNOWN = 0,
    BARE = 1,
    OPERANDS = 2,
    BYTE_CONSTANT = 4,
    CONSTANT = 8,
};

/* The next call's arguments may be worked out after the hook, so this has all plain arithmetic. */
static unsigned form_of(const struct instruction *instruction)
{
    static const struct {
        uint16_t first, last, form;
    } ranges[] = {
        {0x58, 0x5f, BARE}, /* pop */
        {0x63, 0x63, OPERANDS},
        {0x69, 0x69, OPERANDS | CONSTANT},
        {0x6b, 0x6b, OPERANDS | BYTE_CONSTANT},
        {0x75, 0x75, BYTE_CONSTANT}, /* the stack protector's jne */
        {0x80, 0x80, OPERANDS | BYTE_CONSTANT},
        {0x81, 0x81, OPERANDS | CONSTANT},
        {0x83, 0x83, OPERANDS | BYTE_CONSTANT},
        {0x84, 0x8d, OPERANDS},
        {0x98, 0x99, BARE},
        {0xb0, 0xb7, BYTE_CONSTANT},
        {0xb8, 0xbf, CONSTANT},
        {0xc0, 0xc1, OPERANDS | BYTE_CONSTANT},
        {0xc6, 0xc6, OPERANDS | BYTE_CONSTANT},
        {0xc7, 0xc7, OPERANDS | CONSTANT},
        {0xc9, 0xc9, BARE}, /* leave */
        {0xd0, 0xd3, OPERANDS},
        {0x0f10, 0x0f17, OPERANDS},
        {0x0f28, 0x0f2f, OPERANDS},
        {0x0f40, 0x0f6f, OPERANDS},
        {0x0f77, 0x0f77, BARE}, /* vzeroupper */
        {0x0f7e, 0x0f7f, OPERANDS},
        {0x0f85, 0x0f85, CONSTANT}, /* jne */
        {0x0f90, 0x0f9f, OPERANDS},
        {0x0faf, 0x0faf, OPERANDS},
        {0x0fb6, 0x0fb8, OPERANDS},
        {0x0fbc, 0x0fbf, OPERANDS},
        {0x0fd1, 0x0ffe, OPERANDS},
    };
    static const uint8_t arithmetic[8] = {OPERANDS, OPERANDS,      OPERANDS,
                                          OPERANDS, BYTE_CONSTANT, CONSTANT};
    unsigned opcode = instruction->opcode;
    if (opcode < 0x40)
        return arithmetic[opcode & 7];
    if (opcode == 0xf7) /* all but test: not, neg, mul and div */
        return (*instruction->end >> 3 & 7) >= 2 ? OPERANDS : UNKNOWN;
    if (opcode == 0xff) /* only inc and dec */
        return (*instruction->end >> 3 & 7) < 2 ? OPERANDS : UNKNOWN;
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        if (opcode >= ranges[i].first && opcode <= ranges[i].last)
            return ranges[i].form;
    return UNKNOWN;
}

static int constant_bytes(const struct instruction *instruction, unsigned form)
{
    if (!(form & CONSTANT))
        return form & BYTE_CONSTANT ? 1 : 0;
    if (instruction->rex & 8)
        return instruction->opcode >= 0xb8 && instruction->opcode <= 0xbf ? 8 : 4;
    return instruction->is_16_bit ? 2 : 4;
}

/* Returns false at an instruction that has no place in an epilogue. */
static bool step(struct instruction *instruction, struct teardown *teardown)
{
    enum {
        ADD = 0,
        SUB = 5,
        LEAVE = 0xc9,
        VZEROUPPER = 0x0f77
    };
    unsigned opcode = instruction->opcode;
    unsigned form = form_of(instruction);
    if (form == UNKNOWN || opcode == VZEROUPPER)
        return form != UNKNOWN;
    if (form & OPERANDS)
        take_operands(instruction);
    intptr_t amount = take_signed(instruction, constant_bytes(instruction, form));
    bool on_rsp = form & OPERANDS && !instruction->in_memory && instruction->base == RSP;

    bool adds = on_rsp && (opcode == 0x81 || opcode == 0x83);
    teardown->just_moved = adds || (opcode >= 0x58 && opcode <= 0x5f) || opcode == LEAVE;
    teardown->by_frame_pointer |= opcode == LEAVE || (opcode == 0x89 && on_rsp) ||
                                  (opcode == 0x8d && instruction->reg == RSP);
    if (!adds) {
        teardown->bytes += teardown->just_moved ? sizeof(uintptr_t) : 0;
        return true;
    }
    if (instruction->reg == SUB)
        amount = -amount;
    teardown->bytes += (uintptr_t)amount;
    return amount > 0 && (instruction->reg == ADD || instruction->reg == SUB);
}

bool code_epilogue_jumps(uintptr_t at, uintptr_t stack_pointer, uintptr_t call_return,
                         struct tail_call *tail)
{
    struct teardown teardown = {0, false, false};
    for (int i = 0; i < EPILOGUE_INSTRUCTIONS; i++) {
        if (code_is_jump(at, NULL, tail))
            return teardown.just_moved &&
                   (teardown.by_frame_pointer ||
                    *(const uintptr_t *)(stack_pointer + teardown.bytes) == call_return);
        struct instruction instruction = {.reg = NO_REGISTER};
        take_opcode(&instruction, (const uint8_t *)at);
        if (!step(&instruction, &teardown))
            return false;
        at = (uintptr_t)instruction.end;
    }
    return false;
}

static const uint8_t *past_endbr64(uintptr_t address)
{
    const uint8_t *at = (const uint8_t *)address;
    return line_bytes_equal(at, "\xf3\x0f\x1e\xfa", 4) ? at + 4 : at;
}

/* Where a call that ends here leads, directly or as the place of a pointer. */
static uintptr_t call_destination(uintptr_t end)
{
    struct instruction call = {.end = (const uint8_t *)end - 4};
    return end + (uintptr_t)take_signed(&call, 4);
}

bool code_may_call_hook(uintptr_t function, struct site site)
{
    enum {
        PUSH_CONSTANT = 0x68,
        CALL_BYTES = 5,
        PROLOGUE_BYTES = 160
    };
    if (*past_endbr64(function) == PUSH_CONSTANT)
        return true;
    uintptr_t hook = call_destination(site.hook_return);
    uintptr_t last = function + (code_is_from_pg(site) ? CODE_FENTRY_BYTES : PROLOGUE_BYTES);
    if (last / ARCH_PAGE_BYTES != function / ARCH_PAGE_BYTES)
        return true; /* The next page may not be there to read. */
    for (uintptr_t end = function + CALL_BYTES; end <= last; end++)
        if (call_destination(end) == hook)
            return true;
    return false;
}

uintptr_t code_follow_stubs(uintptr_t address)
{
    for (int hop = 0; hop < STUB_HOPS && address; hop++) {
        const uint8_t *at = past_endbr64(address);
        at += *at == 0xf2; /* bnd */
        struct tail_call stub;
        if (at[0] != 0xff || at[1] != 0x25 || !code_is_jump((uintptr_t)at, NULL, &stub))
            break;
        address = stub.target;
    }
    return address;
}

bool code_is_signal_return(uintptr_t address)
{
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    return address && line_bytes_equal((const void *)address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9);
}

bool code_is_called_at(uintptr_t caller_stack_pointer, struct site site, uintptr_t stack_pointer)
{
    (void)stack_pointer;
    return ((const uintptr_t *)caller_stack_pointer)[-1] == site.call_return;
}
