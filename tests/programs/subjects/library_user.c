/* Calls the library that it was linked with, twice. */
#include "tests/programs/program.h"

void library_entry(void);

int main(void)
{
    library_entry();
    library_entry();
    return 0;
}
