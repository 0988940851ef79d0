/* Four threads each sort their own numbers, so that chunks are written at the same time. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

enum {
    THREADS = 4,
    NUMBERS = 100000
};

static uint32_t numbers[THREADS][NUMBERS];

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
    uint32_t *heap = argument;
    for (uint32_t i = 0; i < NUMBERS; i++)
        heap[i] = i * i * 2654435761U;
    for (int at = NUMBERS / 2; at >= 0; at--)
        sink(heap, at, NUMBERS);
    for (int size = NUMBERS - 1; size > 0; size--) {
        exchange(&heap[0], &heap[size]);
        sink(heap, 0, size);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, sort, numbers[i]) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u\n", numbers[0][NUMBERS / 2]);
    return 0;
}
