/* Processes whose threads count their finished calls in the file "counts". Each process is killed
 * a random time after one of its threads has made a random number of calls. */
#include "tests/programs/program.h"

#include <tranalyze/trace.h>

enum {
    PROCESSES = 3,
    THREADS = 2,
    COUNTS_BYTES = sizeof(long) * PROCESSES * THREADS,
    MOST_STEP_BITS = 16,
    MOST_DELAY_NS = 300 * 1000,
};

static volatile long *counts;
static long last_step;
static long delay_ns;

TRACED void step(const char *worker, long number)
{
    trace_value(worker, number);
    BARRIER();
}

TRACED void *work(void *argument)
{
    long worker = (long)argument;
    const char name[] = {(char)('0' + worker), '\0'};
    for (long number = 0;; number++) {
        if (number == last_step)
            start_timer(SIGKILL, delay_ns);
        step(name, number);
        counts[worker] = number + 1;
    }
    return NULL;
}

int main(int count, char **arguments)
{
    int file = open("counts", O_RDWR | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
    CHECK(count == 2 && ftruncate(file, COUNTS_BYTES) == 0);
    counts = mmap(NULL, COUNTS_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(counts != MAP_FAILED);
    long process = 0;
    while (process < PROCESSES - 1 && fork() == 0)
        process++;
    srandom((unsigned)(strtol(arguments[1], NULL, 10) * PROCESSES + process));
    /* A quarter die early, while their buffers still grow. */
    long bits = random() % 4 ? MOST_STEP_BITS : random() % MOST_STEP_BITS;
    last_step = random() % (1L << bits);
    delay_ns = 1 + random() % MOST_DELAY_NS;
    for (long thread = 1; thread < THREADS; thread++)
        start_thread(work, (void *)(process * THREADS + thread));
    work((void *)(process * THREADS));
}
