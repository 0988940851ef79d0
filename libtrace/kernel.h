/* System calls made directly: they leave errno alone, are no cancellation points, and pass by
 * whatever the program or a sanitizer interposes. All of it is safe in a signal handler. */
#ifndef LIBTRACE_KERNEL_H
#define LIBTRACE_KERNEL_H

#include "libtrace/arch/machine.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* KERNEL(write, 2, text, bytes) gives the result, or minus the error number. */
#define KERNEL(name, ...) KERNEL_PADDED(SYS_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...) \
    arch_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* NULL on failure. */
void *kernel_map(void *at, size_t bytes, int protection, int flags, int descriptor,
                 uint64_t offset);
void *kernel_map_private(size_t bytes);

uint64_t kernel_soft_limit(int resource);

/* Blocks every signal, and returns the mask to put back. */
uint64_t kernel_block_signals(void);
void kernel_restore_signals(uint64_t mask);

/* With signals blocked, takes back the SIGPIPE or SIGXFSZ that came with a write's result. */
void kernel_cancel_write_signal(long result);

/* Reads until the buffer is full or the file ends. Returns the count, 0 on failure. */
size_t kernel_read_file(const char *path, char *buffer, size_t capacity);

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
