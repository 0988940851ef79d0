/* Keeps the trace file open when the program closes every descriptor. It could be opened again,
 * but not by a daemon that has also changed its user or its root. */
#include "libtrace/real.h"

#include <errno.h>
#include <limits.h>

/* The trace file's descriptor, if it lies in this range; otherwise -1. */
static int ours_within(unsigned first, unsigned last)
{
    int descriptor = __atomic_load_n(&process.output.descriptor, __ATOMIC_RELAXED);
    return process_is_recording() && (unsigned)descriptor >= first &&
                   (unsigned)descriptor <= last && output_is_file(&process.output, descriptor)
               ? descriptor
               : -1;
}

WRAPPER(int, close, int descriptor)
{
    if (ours_within((unsigned)descriptor, (unsigned)descriptor) < 0)
        return REAL(close)(descriptor);
    errno = EBADF; /* as it would be untraced */
    return -1;
}

#ifdef __GLIBC__
WRAPPER(void, closefrom, int lowest)
{
    unsigned first = lowest < 0 ? 0 : (unsigned)lowest;
    int ours = ours_within(first, INT_MAX);
    if (ours > (int)first && KERNEL(close_range, first, ours - 1, 0) < 0)
        for (int descriptor = (int)first; descriptor < ours; descriptor++)
            KERNEL(close, descriptor);
    REAL(closefrom)(ours < 0 ? lowest : ours + 1);
}

WRAPPER(int, close_range, unsigned first, unsigned last, int flags)
{
    int ours = ours_within(first, last);
    if (ours < 0)
        return REAL(close_range)(first, last, flags);
    int result = (unsigned)ours > first ? REAL(close_range)(first, (unsigned)ours - 1, flags) : 0;
    return result == 0 && (unsigned)ours < last ? REAL(close_range)((unsigned)ours + 1, last, flags)
                                                : result;
}
#endif
