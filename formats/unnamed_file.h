/* A file with no name, which goes with its last descriptor however the process ends. */
#ifndef FORMATS_UNNAMED_FILE_H
#define FORMATS_UNNAMED_FILE_H

#include <sys/types.h>

/* A descriptor to read and write, or -1 and errno. The umask applies to `mode`. */
int unnamed_file_open(const char *folder, mode_t mode);

#endif
