/* NFS, FUSE and older overlayfs lack O_TMPFILE. There the file has a name for an instant. */
#include "formats/unnamed_file.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

int unnamed_file_open(const char *folder, mode_t mode)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (descriptor >= 0)
        return descriptor;
    g_autofree char *path = g_build_filename(folder, ".tranalyze-XXXXXX", NULL);
    descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, (int)mode);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}
