/* Thousands of threads come and go, 250 at a time, and the process does not grow.
 *
 * tree:
 *   main 1
 *     wave 20
 *   worker 5000
 *     task 15000
 * sql: SELECT count(*) FROM threads => 5001
 * sql: SELECT {mappings_at_end} - {mappings_early} < 300 => 1
 */
#include "tests/programs/program.h"

enum {
    WAVE_THREADS = 250
};

static pthread_barrier_t all_started;

LEAF(task)

TRACED void *worker(void *unused)
{
    task();
    pthread_barrier_wait(&all_started);
    task();
    task();
    return unused;
}

TRACED void wave(void)
{
    pthread_t threads[WAVE_THREADS];
    for (int i = 0; i < WAVE_THREADS; i++)
        threads[i] = start_thread(worker, NULL);
    for (int i = 0; i < WAVE_THREADS; i++)
        join_thread(threads[i]);
}

UNTRACED long count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    long lines = 0;
    for (int byte; (byte = fgetc(maps)) != EOF;)
        lines += byte == '\n';
    fclose(maps);
    return lines;
}

int main(void)
{
    pthread_barrier_init(&all_started, NULL, WAVE_THREADS);
    wave();
    report("mappings_early", count_mappings());
    REPEAT (19)
        wave();
    report("mappings_at_end", count_mappings());
    return 0;
}
