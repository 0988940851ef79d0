/* A C++ library, which brings the unwinder into a C program that loads it. */
#include "tests/programs/program.h"

LEAF(recover)

TRACED void raise_error()
{
    throw 1;
}

extern "C" void library_entry()
{
    try {
        raise_error();
    } catch (int) {
        recover();
    }
}
