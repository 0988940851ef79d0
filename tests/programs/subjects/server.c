/* A server on loopback, with its client. One request in a thousand finds the store locked by the
 * compaction thread; two more workers only ever sit in read. */
#include <arpa/inet.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <tranalyze/trace.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define UNTRACED __attribute__((no_instrument_function))

enum {
    REQUESTS = 3000,
    COMPACT_EVERY = 1000,
    COMPACT_CPU_NS = 60000000,
    WORKERS = 3,
    TIME_LIMIT_S = 60,
};

static pthread_mutex_t store = PTHREAD_MUTEX_INITIALIZER;
static sem_t compaction_due, compaction_begun;
static int listener;
static long stored;
static _Atomic int connected, storing;

static UNTRACED void require(int condition)
{
    if (!condition)
        abort();
}

static UNTRACED long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static KEPT void merge_segments(void)
{
    /* The request that is to find the store locked must not come too late. */
    while (!storing)
        continue;
    for (long start = cpu_ns(); cpu_ns() - start < COMPACT_CPU_NS;)
        continue;
}

static KEPT void compact(void)
{
    pthread_mutex_lock(&store);
    sem_post(&compaction_begun);
    merge_segments();
    pthread_mutex_unlock(&store);
}

static void *run_compactor(void *unused)
{
    pthread_setname_np(pthread_self(), "compactor");
    while (sem_wait(&compaction_due) == 0)
        compact();
    return unused;
}

static KEPT void store_put(int request)
{
    storing = 1;
    pthread_mutex_lock(&store);
    storing = 0;
    stored += request;
    pthread_mutex_unlock(&store);
}

static KEPT void handle_request(int request)
{
    trace_value("request", request);
    store_put(request);
}

static void *run_worker(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    int connection = accept(listener, NULL, NULL);
    connected++;
    for (int request; read(connection, &request, sizeof request) == sizeof request;) {
        handle_request(request);
        require(write(connection, &request, sizeof request) == sizeof request);
    }
    return unused;
}

static KEPT void ask(int connection, int request)
{
    if (request % COMPACT_EVERY == COMPACT_EVERY / 2) {
        sem_post(&compaction_due);
        sem_wait(&compaction_begun);
    }
    int answer = -1;
    require(write(connection, &request, sizeof request) == sizeof request);
    require(read(connection, &answer, sizeof answer) == sizeof answer && answer == request);
}

int main(void)
{
    alarm(TIME_LIMIT_S);
    sem_init(&compaction_due, 0, 0);
    sem_init(&compaction_begun, 0, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *)&address, size) == 0);
    require(listen(listener, WORKERS) == 0);
    require(getsockname(listener, (struct sockaddr *)&address, &size) == 0);

    pthread_t thread;
    require(pthread_create(&thread, NULL, run_compactor, NULL) == 0);
    int connection = -1;
    for (int i = 0; i < WORKERS; i++) {
        require(pthread_create(&thread, NULL, run_worker, NULL) == 0);
        connection = socket(AF_INET, SOCK_STREAM, 0);
        require(connect(connection, (struct sockaddr *)&address, size) == 0);
    }
    while (connected < WORKERS)
        sched_yield();
    for (int request = 0; request < REQUESTS; request++)
        ask(connection, request);
    return 0;
}
