/* An MPI program in which the rank that the argument names has more to do. */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum {
    ROUNDS = 5,
    USUAL_NS = 2000000,
    SLOW_NS = 250000000
};

static void compute(long length_ns)
{
    nanosleep(&(struct timespec){.tv_nsec = length_ns}, NULL);
}

static void exchange(int *value)
{
    MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        compute(rank == strtol(argv[1], NULL, 10) ? SLOW_NS : USUAL_NS);
        exchange(&round);
    }
    return MPI_Finalize();
}
