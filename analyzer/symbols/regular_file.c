/* Opens a file only if reading it can neither block nor have an effect. */
#include "analyzer/symbols/regular_file.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* The files of /proc, some of which block, have no size. */
static bool is_stored(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_size > 0;
}

struct regular_file regular_file_open(const char *path)
{
    const struct regular_file none = {.descriptor = -1};
    struct stat status;
    /* Looked at first, since merely opening a device can set it off. */
    if (stat(path, &status) != 0 || !is_stored(&status))
        return none;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return none;
    if (fstat(descriptor, &status) != 0 || !is_stored(&status)) {
        close(descriptor);
        return none;
    }
    return (struct regular_file){
        .descriptor = descriptor,
        .size_bytes = (uint64_t)status.st_size,
        .mtime_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec,
    };
}
