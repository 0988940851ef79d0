/* The system calls that take more than one line. */
#include "libtrace/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum arch_vectors kernel_vectors;

static uint64_t every_signal = UINT64_MAX;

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

bool kernel_blank(void *mapping, size_t bytes)
{
    return kernel_map(mapping, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

uint64_t kernel_soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

long kernel_set_action(int signal, const struct kernel_action *action, struct kernel_action *old)
{
    return KERNEL(rt_sigaction, signal, action, old, sizeof action->mask);
}

void kernel_spare_bus_errors(void)
{
    __atomic_store_n(&every_signal, ~SIGNAL_BIT(SIGBUS), __ATOMIC_RELAXED);
}

uint64_t kernel_block_signals(void)
{
    uint64_t all = __atomic_load_n(&every_signal, __ATOMIC_RELAXED);
    uint64_t mask = 0;
    KERNEL(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    return mask;
}

uint64_t kernel_block_also(uint64_t signals)
{
    uint64_t mask = 0;
    KERNEL(rt_sigprocmask, SIG_BLOCK, &signals, &mask, sizeof mask);
    return mask;
}

void kernel_restore_signals(uint64_t mask)
{
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/* With signals blocked, takes back the SIGPIPE or SIGXFSZ that came with a write's result. */
static void cancel_write_signal(long result)
{
    if (result != -EPIPE && result != -EFBIG)
        return;
    uint64_t set = SIGNAL_BIT(result == -EPIPE ? SIGPIPE : SIGXFSZ);
    struct timespec no_wait = {0, 0};
    KERNEL(rt_sigtimedwait, &set, NULL, &no_wait, sizeof set);
}

long kernel_read(int descriptor, void *data, uint64_t bytes, uint64_t offset)
{
    for (uint64_t done = 0; done < bytes;) {
        long got = KERNEL(pread64, descriptor, (char *)data + done, bytes - done, offset + done);
        if (got <= 0)
            return got ? got : -ENODATA;
        done += (uint64_t)got;
    }
    return 0;
}

long kernel_write_parts(int descriptor, struct iovec *parts, int count, uint64_t *offset)
{
    while (count > 0) {
        long written = offset ? KERNEL(pwritev, descriptor, parts, count, *offset)
                              : KERNEL(writev, descriptor, parts, count);
        cancel_write_signal(written);
        if (written <= 0)
            return written ? written : -EIO;
        if (offset)
            *offset += (uint64_t)written;
        for (; count > 0 && (size_t)written >= parts->iov_len; parts++, count--)
            written -= (long)parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
    return 0;
}

long kernel_write(int descriptor, const void *data, uint64_t bytes, uint64_t offset)
{
    struct iovec part = {(void *)data, bytes};
    return kernel_write_parts(descriptor, &part, bytes > 0, &offset);
}

long kernel_read_file(const char *path, char *buffer, size_t capacity)
{
    long descriptor = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return descriptor;
    size_t filled = 0;
    long got = 0;
    while (filled < capacity &&
           (got = KERNEL(read, descriptor, buffer + filled, capacity - filled)) > 0)
        filled += (size_t)got;
    KERNEL(close, descriptor);
    return got < 0 ? got : (long)filled;
}
