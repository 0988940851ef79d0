/* Threads each sort their own numbers, so that chunks are written at the same time.
 * The arguments are how many threads, and how many numbers each has. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 64
};

static int count;

static int precedes(uint32_t left, uint32_t right)
{
    return left < right;
}

static void exchange(uint32_t *left, uint32_t *right)
{
    uint32_t kept = *left;
    *left = *right;
    *right = kept;
}

static void sink(uint32_t *heap, int at, int size)
{
    for (int child; (child = 2 * at + 1) < size; at = child) {
        if (child + 1 < size && precedes(heap[child], heap[child + 1]))
            child++;
        if (!precedes(heap[at], heap[child]))
            return;
        exchange(&heap[at], &heap[child]);
    }
}

static void *sort(void *argument)
{
    uint32_t *heap = calloc(count, sizeof *heap);
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        heap[i] = i * i * 2654435761U;
    for (int at = count / 2; at >= 0; at--)
        sink(heap, at, count);
    for (int size = count - 1; size > 0; size--) {
        exchange(&heap[0], &heap[size]);
        sink(heap, 0, size);
    }
    free(heap);
    return argument;
}

int main(int argc, char **argv)
{
    long wanted = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (wanted < 1 || wanted > MOST_THREADS)
        return 2;
    count = (int)strtol(argv[2], NULL, 10);
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < wanted; i++)
        if (pthread_create(&threads[i], NULL, sort, NULL) != 0)
            return 1;
    for (int i = 0; i < wanted; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
