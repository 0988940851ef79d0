/* Opens files whose paths come from a trace, and so may name a pipe or a device. */
#ifndef ANALYZER_SYMBOLS_REGULAR_FILE_H
#define ANALYZER_SYMBOLS_REGULAR_FILE_H

#include <stdint.h>

struct regular_file {
    int descriptor; /* for reading; -1 unless it is a regular file with something in it */
    uint64_t size_bytes;
    uint64_t mtime_ns;
};

struct regular_file regular_file_open(const char *path);

#endif
