/* Nothing but probes, as many as loop.c makes calls. */
#include <tranalyze/trace.h>

/* The clock floor times only hooks, so under it each probe is a call. */
__attribute__((noinline)) static void stand_in(void)
{
    __asm__ volatile("");
}

int main(void)
{
    for (int i = 0; i < 20000000; i++) {
        if (!trace_probe_begin)
            stand_in();
        TRACE_SCOPE("parse request");
    }
    return 0;
}
