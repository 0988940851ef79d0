"""A program whose three threads each fill many chunks, and whose calls are known."""
SOURCE = """
#include <pthread.h>
#include <stdlib.h>

static int rounds;
static void leaf(void) {}
static void other_leaf(void) {}
static void middle(int round)
{
    for (int i = 0; i <= round % 3; i++)
        leaf();
}
static void batch(int first)
{
    for (int round = first; round < first + 10; round++) {
        middle(round);
        other_leaf();
    }
}
static void *work(void *unused)
{
    for (int first = 0; first < rounds; first += 10)
        batch(first);
    return unused;
}

int main(int argc, char **argv)
{
    rounds = atoi(argv[argc - 1]);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    work(NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
"""


def work(rounds, depth=0):
    """(depth, name) of each call of one thread's work, in order. `rounds` is in tens."""
    yield depth, "work"
    for number in range(rounds):
        if number % 10 == 0:
            yield depth + 1, "batch"
        yield depth + 2, "middle"
        yield from [(depth + 3, "leaf")] * (number % 3 + 1)
        yield depth + 2, "other_leaf"


def calls(rounds):
    return [(0, "main"), *work(rounds, 1), *work(rounds), *work(rounds)]


def trace(workspace, rounds):
    """Leaves trace.bin, and gives the number of its calls."""
    workspace.write("busy.c", SOURCE)
    workspace.trace(workspace.compile("busy.c", flags=["-O0"]), rounds)
    return len(calls(rounds))
