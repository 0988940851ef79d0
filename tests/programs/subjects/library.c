/* A shared library whose inner function is named by -DINNER. */
#include "tests/programs/program.h"

#ifndef INNER
#define INNER inner
#endif

LEAF(INNER)

__attribute__((constructor)) LEAF(on_load)
__attribute__((destructor)) LEAF(on_unload)

void library_entry(void);

void library_entry(void)
{
    INNER();
    BARRIER();
}
