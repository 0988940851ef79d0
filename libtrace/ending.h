/* Records how an image ends. */
#ifndef LIBTRACE_ENDING_H
#define LIBTRACE_ENDING_H

#include "formats/binary/format.h"

/* Safe in a signal handler. Recording goes on afterwards if the program does. */
void ending_record(enum trace_end_kind kind, int value);

#endif
