/* Reads the records that are neither enters nor leaves. */
#ifndef FORMATS_BINARY_ESCAPES_H
#define FORMATS_BINARY_ESCAPES_H

#include "formats/binary/decoder.h"

/* Takes the escape at the decoder's place. False if it makes no sense. */
bool escapes_read(struct decoder *decoder);

#endif
