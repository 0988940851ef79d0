/* Probes, counters, marks and values in two threads. It needs no instrumented function. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <tranalyze/trace.h>
#include <unistd.h>

enum {
    ROUNDS = 30000, /* several chunks */
    PAGES = 200,
    NAPS = 5,
};

static void touch_pages(void)
{
    TRACE_SCOPE("touch");
    size_t page = (size_t)getpagesize();
    char *memory = (char *)mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
}

static void *work(void *unused)
{
    TRACE_SCOPE("work");
    for (int round = 0; round < ROUNDS; round++) {
        TRACE_SCOPE("round");
        trace_count("bytes", 3);
    }
    trace_count("bytes", -1);
    touch_pages();
    TRACE_SCOPE("nap");
    for (int i = 0; i < NAPS; i++)
        usleep(2000);
    return unused;
}

int main(void)
{
    static char label[5000];
    for (int i = 0; i < 3; i++) {
        (void)snprintf(label, sizeof label, "step %d", i);
        trace_mark(label);
    }
    trace_value("least", INT64_MIN);
    trace_value("a \"b\"\n", INT64_MAX);
    for (int i = 0; i < 20; i++) {
        memset(label, 'a' + i, sizeof label - 1);
        trace_mark(label);
    }
    trace_count("loose", 7);
    trace_probe_end("stray");
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    return pthread_join(thread, NULL);
}
