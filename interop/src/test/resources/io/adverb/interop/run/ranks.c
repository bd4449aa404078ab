/* Passes messages from one byte to 4 MiB round a ring of MPI ranks, then sums across them, and checks every byte. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_BYTES = 4 << 20 };

static unsigned char pattern(int rank, int bytes, int index) {
    return (unsigned char) (index % 251 + rank * 7 + bytes % 13);
}

int main(int argc, char **argv) {
    int rank, ranks, name_length, sum, wrong = 0;
    char name[MPI_MAX_PROCESSOR_NAME];
    unsigned char *out = malloc(MAX_BYTES), *in = malloc(MAX_BYTES);

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Get_processor_name(name, &name_length);
    int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    for (int bytes = 1; bytes <= MAX_BYTES; bytes *= 4) {
        for (int i = 0; i < bytes; i++) {
            out[i] = pattern(rank, bytes, i);
        }
        MPI_Sendrecv(out, bytes, MPI_BYTE, next, 0, in, bytes, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < bytes; i++) {
            wrong += in[i] != pattern(previous, bytes, i);
        }
    }
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    wrong += sum != ranks * (ranks - 1) / 2;
    printf("rank %d on %s: %s\n", rank, name, wrong ? "WRONG DATA" : "all data correct");
    MPI_Finalize();
    return wrong != 0;
}
