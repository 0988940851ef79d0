/* Preloaded, it lets FAULT_AFTER writes to files pass. The next one meets the signal
 * FAULT_SIGNAL; or it fails with FAULT_ERRNO, as do all later ones if FAULT_LASTS is set.
 * With FAULT_LIKE_NFS no file can be made without a name. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int setting(const char *name)
{
    const char *value = getenv(name);
    return value ? (int)strtol(value, NULL, 10) : 0;
}

static bool fails(int descriptor)
{
    static atomic_int writes;
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int past = writes++ - setting("FAULT_AFTER");
    if (past < 0 || (past > 0 && !setting("FAULT_LASTS")))
        return false;
    syscall(SYS_write, STDERR_FILENO, "!", 1);
    kill(getpid(), setting("FAULT_SIGNAL"));
    errno = setting("FAULT_ERRNO");
    return errno != 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t write(int descriptor, const void *data, size_t size_bytes)
{
    return fails(descriptor) ? -1 : syscall(SYS_write, descriptor, data, size_bytes);
}

ssize_t pwrite64(int descriptor, const void *data, size_t size_bytes, off64_t offset)
{
    return fails(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, data, size_bytes, offset);
}

ssize_t pwrite(int descriptor, const void *data, size_t size_bytes, off_t offset)
{
    return pwrite64(descriptor, data, size_bytes, offset);
}

ssize_t sendfile(int descriptor, int source, off_t *offset, size_t size_bytes)
{
    return fails(descriptor) ? -1 : syscall(SYS_sendfile, descriptor, source, offset, size_bytes);
}

int open(const char *path, int flags, ...)
{
    bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_unnamed && setting("FAULT_LIKE_NFS")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    mode_t mode = is_unnamed || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

/* The C library's own writes cannot be caught. */
size_t fwrite(const void *data, size_t size_bytes, size_t count, FILE *stream)
{
    return fails(fileno(stream)) ? 0 : fwrite_unlocked(data, size_bytes, count, stream);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
