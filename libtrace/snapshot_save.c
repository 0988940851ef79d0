/* Gives a snapshot its name, in place of nothing but a finished trace. */
#include "libtrace/header.h"
#include "libtrace/kernel.h"
#include "libtrace/snapshot.h"

#include <fcntl.h>
#include <sys/file.h>

static long check_replaceable(const char *path)
{
    struct stat status;
    long descriptor = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return descriptor == -ENOENT ? 0 : descriptor;
    status.st_mode = 0;
    status.st_size = 0;
    long error = KERNEL(fstat, descriptor, &status);
    if (!error && !S_ISREG(status.st_mode))
        error = -EEXIST;
    if (!error && status.st_size > 0)
        error = header_check_magic(descriptor, -EEXIST);
    if (!error && KERNEL(flock, descriptor, LOCK_EX | LOCK_NB) == -EWOULDBLOCK)
        error = -EBUSY;
    KERNEL(close, descriptor);
    return error;
}

static long save_through(int trace, const char *part_path, const char *path)
{
    long copy = KERNEL(openat, AT_FDCWD, part_path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL,
                       S_IRUSR | S_IWUSR);
    if (copy < 0)
        return copy;
    long error = snapshot_copy(trace, (int)copy);
    long closed = KERNEL(close, copy);
    if (!error && closed != -EINTR)
        error = closed;
    if (!error)
        error = KERNEL(renameat, AT_FDCWD, part_path, AT_FDCWD, path);
    if (error)
        KERNEL(unlinkat, AT_FDCWD, part_path, 0);
    return error;
}

long snapshot_save(int trace, const char *path)
{
    long error = check_replaceable(path);
    struct line *part = error ? NULL : kernel_map_private(sizeof *part);
    if (!part)
        return error ? error : -ENOMEM;
    line_set(part, "%s.%lu.part", path, (unsigned long)KERNEL(gettid));
    error = save_through(trace, part->text, path);
    KERNEL(munmap, part, sizeof *part);
    return error;
}
