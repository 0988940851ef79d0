/* The system calls that take more than one line. */
#include "libtrace/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum arch_vectors kernel_vectors;

void *kernel_map(void *at, size_t bytes, int protection, int flags, int descriptor, uint64_t offset)
{
    long result = KERNEL(mmap, at, bytes, protection, flags, descriptor, offset);
    return result < 0 ? NULL : (void *)result;
}

void *kernel_map_private(size_t bytes)
{
    return kernel_map(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

uint64_t kernel_soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

uint64_t kernel_block_signals(void)
{
    uint64_t all = UINT64_MAX;
    uint64_t mask = 0;
    KERNEL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

void kernel_restore_signals(uint64_t mask)
{
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

void kernel_cancel_write_signal(long result)
{
    if (result != -EPIPE && result != -EFBIG)
        return;
    uint64_t set = UINT64_C(1) << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
    struct timespec no_wait = {0, 0};
    KERNEL(rt_sigtimedwait, &set, NULL, &no_wait, sizeof set);
}

size_t kernel_read_file(const char *path, char *buffer, size_t capacity)
{
    long descriptor = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    size_t filled = 0;
    for (long got = 1; got > 0 && filled<capacity; filled += got> 0 ? (size_t)got : 0)
        got = KERNEL(read, descriptor, buffer + filled, capacity - filled);
    KERNEL(close, descriptor);
    return filled;
}
