/* System calls made directly: they leave errno alone, are no cancellation points, and pass by
 * whatever the program or a sanitizer interposes. All of it is safe in a signal handler. */
#ifndef LIBTRACE_KERNEL_H
#define LIBTRACE_KERNEL_H

#include "libtrace/arch/machine.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* An interrupted call is made again, but for close, which has freed its descriptor even so. */
static inline long kernel_call(long number, long first, long second, long third, long fourth,
                               long fifth, long sixth)
{
    long result;
    do
        result = arch_system_call(number, first, second, third, fourth, fifth, sixth);
    while (result == -EINTR && number != SYS_close);
    return result;
}

/* KERNEL(write, 2, text, bytes) gives the result, or minus the error number. */
#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...) \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* NULL on failure. */
void *kernel_map(void *at, size_t bytes, int protection, int flags, int descriptor,
                 uint64_t offset);
void *kernel_map_private(size_t bytes);

/* Puts private zeros in place of a mapping. */
bool kernel_blank(void *mapping, size_t bytes);

uint64_t kernel_soft_limit(int resource);

enum {
    KERNEL_TID_LIMIT = 1 << 22
};

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static inline bool kernel_action_handles(const struct kernel_action *action)
{
    return action->handler && (uintptr_t)action->handler != (uintptr_t)SIG_IGN;
}

long kernel_set_action(int signal, const struct kernel_action *action, struct kernel_action *old);

/* From now on "every signal" leaves out SIGBUS, whose handler is ready for a truncated trace. */
void kernel_spare_bus_errors(void);

/* These block every signal, or some more, and return the mask to put back. */
uint64_t kernel_block_signals(void);
uint64_t kernel_block_also(uint64_t signals);
void kernel_restore_signals(uint64_t mask);

/* Each moves all the bytes and returns 0, or minus an error number: -ENODATA if the file ends too
 * soon. A write never leaves a signal pending. */
long kernel_read(int descriptor, void *data, uint64_t bytes, uint64_t offset);
long kernel_write(int descriptor, const void *data, uint64_t bytes, uint64_t offset);

/* Leaves *offset at the end of what was written. With no offset it writes as to a pipe. */
long kernel_write_parts(int descriptor, struct iovec *parts, int count, uint64_t *offset);

/* Reads until the buffer is full or the file ends. Returns the count, or minus an error number. */
long kernel_read_file(const char *path, char *buffer, size_t capacity);

/* Two paths to try in turn. The first is empty or gone once the main thread has ended, and the
 * second is one that emulators do not translate. */
#define KERNEL_OWN_PATHS(name) \
    { \
        "/proc/self/" name, "/proc/thread-self/" name \
    }

/* Not ARCH_VECTORS_FREE once a -pg hook has run. */
extern enum arch_vectors kernel_vectors;

/* Runs a statement that leaves the runtime's own code, on a path that a hook can take. */
#define KEEPING_VECTORS(statement) \
    do { \
        enum arch_vectors how = kernel_vectors; \
        if (how == ARCH_VECTORS_FREE) { \
            statement; \
        } else { \
            void *area = \
                __builtin_alloca_with_align(ARCH_VECTOR_BYTES, ARCH_VECTOR_ALIGNMENT_BITS); \
            arch_save_vectors(how, area); \
            statement; \
            arch_restore_vectors(how, area); \
        } \
    } while (0)

#endif
