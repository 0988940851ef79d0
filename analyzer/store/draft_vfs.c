/* SQLite knows the database by its target's name, which is for messages and never opened. */
#include "analyzer/store/draft_vfs.h"

#include <errno.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    sqlite3_file base;
    int descriptor;
    off_t start;
};

static int read_at(sqlite3_file *base, void *data, int size_bytes, sqlite3_int64 offset)
{
    const struct file *file = (struct file *)base;
    ssize_t got = pread(file->descriptor, data, (size_t)size_bytes, file->start + offset);
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)data + got, 0, (size_t)(size_bytes - got));
    return got == size_bytes ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int write_at(sqlite3_file *base, const void *data, int size_bytes, sqlite3_int64 offset)
{
    const struct file *file = (struct file *)base;
    for (ssize_t done = 0, written = 0; done < size_bytes; done += written) {
        written = pwrite(file->descriptor, (const char *)data + done, (size_t)(size_bytes - done),
                         file->start + offset + done);
        if (written <= 0)
            return errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
    }
    return SQLITE_OK;
}

static int truncate_at(sqlite3_file *base, sqlite3_int64 offset)
{
    const struct file *file = (struct file *)base;
    return ftruncate(file->descriptor, file->start + offset) ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

/* It may be too large for one that others follow, and SQLite then goes by the header's. */
static int measure(sqlite3_file *base, sqlite3_int64 *size_bytes)
{
    const struct file *file = (struct file *)base;
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return SQLITE_IOERR_FSTAT;
    *size_bytes = status.st_size - file->start;
    return SQLITE_OK;
}

static int give_zero(G_GNUC_UNUSED sqlite3_file *base)
{
    return 0;
}

static int ignore(G_GNUC_UNUSED sqlite3_file *base, G_GNUC_UNUSED int level)
{
    return SQLITE_OK;
}

static int find_no_lock(G_GNUC_UNUSED sqlite3_file *base, int *is_locked)
{
    *is_locked = false;
    return SQLITE_OK;
}

static int control(G_GNUC_UNUSED sqlite3_file *base, G_GNUC_UNUSED int operation,
                   G_GNUC_UNUSED void *argument)
{
    return SQLITE_NOTFOUND;
}

static int open_file(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *base,
                     int flags, int *granted_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = give_zero,
        .xRead = read_at,
        .xWrite = write_at,
        .xTruncate = truncate_at,
        .xSync = ignore,
        .xFileSize = measure,
        .xLock = ignore,
        .xUnlock = ignore,
        .xCheckReservedLock = find_no_lock,
        .xFileControl = control,
        .xSectorSize = give_zero,
        .xDeviceCharacteristics = give_zero,
    };
    /* Temporary tables and sorts. */
    sqlite3_vfs *usual = sqlite3_vfs_find(NULL);
    if (!name)
        return usual->xOpen(usual, NULL, base, flags, granted_flags);
    base->pMethods = NULL;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct file *)base = (struct file){{&methods},
                                         (int)sqlite3_uri_int64(name, "descriptor", -1),
                                         sqlite3_uri_int64(name, "offset", 0)};
    if (granted_flags)
        *granted_flags = flags;
    return SQLITE_OK;
}

/* The target's journal is not the draft's. */
static int find_no_file(G_GNUC_UNUSED sqlite3_vfs *vfs, G_GNUC_UNUSED const char *name,
                        G_GNUC_UNUSED int flags, int *exists)
{
    *exists = false;
    return SQLITE_OK;
}

static int keep_name(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, int size_bytes,
                     char *full_name)
{
    g_strlcpy(full_name, name, (size_t)size_bytes);
    return SQLITE_OK;
}

static void *install(G_GNUC_UNUSED void *data)
{
    static sqlite3_vfs vfs;
    vfs = *sqlite3_vfs_find(NULL);
    vfs.zName = "draft";
    vfs.szOsFile = MAX(vfs.szOsFile, (int)sizeof(struct file));
    vfs.mxPathname = PATH_MAX;
    vfs.xOpen = open_file;
    vfs.xAccess = find_no_file;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, false);
    return NULL;
}

char *draft_vfs_uri(const struct draft *draft, off_t offset)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, install, NULL);
    g_autofree char *path = g_canonicalize_filename(draft->target, NULL);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
    return g_strdup_printf("file:%s?vfs=draft&descriptor=%d&offset=%jd", escaped, draft->descriptor,
                           (intmax_t)offset);
}
