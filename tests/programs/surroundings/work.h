/* Enough calls that the runtime must write to its file, fit to be a thread's routine. */
#ifndef TESTS_PROGRAMS_SURROUNDINGS_WORK_H
#define TESTS_PROGRAMS_SURROUNDINGS_WORK_H

#include "tests/programs/program.h"

LEAF(step)

TRACED void *work(void *unused)
{
    REPEAT (MANY)
        step();
    return unused;
}

#endif
