/* Nothing but probes, as many as its argument. */
#include <stdlib.h>
#include <tranalyze/trace.h>

int main(int argc, char **argv)
{
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        TRACE_SCOPE("parse request");
    }
    return 0;
}
