/* A free name is given in one step. Only a rename replaces a file, so for that the draft first
 * takes a hidden name; and where the file system cannot name it at all, a copy of it does. */
#include "analyzer/store/draft.h"

#include "analyzer/store/interruption.h"
#include "formats/unnamed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    COPIED_BYTES_BETWEEN_SIGNAL_CHECKS = 16 << 20
};

bool draft_begin(struct draft *draft, const char *target, mode_t mode)
{
    g_autofree char *folder = g_path_get_dirname(target);
    draft->descriptor = unnamed_file_open(folder, mode);
    draft->target = draft->descriptor >= 0 ? g_strdup(target) : NULL;
    return draft->target;
}

static bool link_as(const struct draft *draft, const char *path)
{
    g_autofree char *own_path = g_strdup_printf("/proc/self/fd/%d", draft->descriptor);
    return linkat(AT_FDCWD, own_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool copy_as(const struct draft *draft, const char *path, unsigned publishing)
{
    struct stat status;
    if (fstat(draft->descriptor, &status) != 0)
        return false;
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
    if (copy < 0)
        return false;
    off_t offset = 0;
    errno = EINTR;
    while (offset < status.st_size && !interruption_is_pending() &&
           sendfile(copy, draft->descriptor, &offset, COPIED_BYTES_BETWEEN_SIGNAL_CHECKS) > 0)
        continue;
    bool is_whole =
        offset == status.st_size && (!(publishing & DRAFT_SYNC) || fdatasync(copy) == 0);
    return close(copy) == 0 && is_whole;
}

static bool may_take_name(const struct draft *draft, unsigned publishing)
{
    struct stat status;
    if (publishing & DRAFT_REPLACE || lstat(draft->target, &status) != 0)
        return true;
    errno = EEXIST;
    return false;
}

bool draft_publish(const struct draft *draft, unsigned publishing)
{
    if (publishing & DRAFT_SYNC && fdatasync(draft->descriptor) != 0)
        return false;
    if (link_as(draft, draft->target))
        return true;
    g_autofree char *folder = g_path_get_dirname(draft->target);
    g_autofree char *hidden =
        g_strdup_printf("%s/.tranalyze-%08x%08x", folder, g_random_int(), g_random_int());
    if ((link_as(draft, hidden) || copy_as(draft, hidden, publishing)) &&
        may_take_name(draft, publishing) && rename(hidden, draft->target) == 0)
        return true;
    int cause = errno;
    unlink(hidden);
    errno = cause;
    return false;
}

void draft_end(struct draft *draft)
{
    if (draft->target)
        close(draft->descriptor);
    g_clear_pointer(&draft->target, g_free);
}
