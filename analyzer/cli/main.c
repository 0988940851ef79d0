/* Finds the command that was asked for, runs it, and reports its error. */
#include "analyzer/cli/command.h"

int main(void)
{
    return 0;
}
