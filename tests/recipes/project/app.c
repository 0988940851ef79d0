/* A program in C that uses a static library in C and a shared one in C++. */
#include "parts.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    printf("%d\n", count_words("one two three") + total_area(argc));
    return argv[0] == NULL;
}
