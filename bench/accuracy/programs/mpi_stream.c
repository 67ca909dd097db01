// A producer and a consumer. With small messages the producer can run ahead, and with large ones it cannot.
#include "ranks.h"

WORK(produce)
WORK(consume)

int main(void)
{
	static char data[1 << 20];
	int bytes = setting("BYTES", 64);
	begin();
	for (int i = 0; i < 120; i++) {
		if (rank == 0) {
			produce(i % 20 < 10 ? 6000 : 2000);
			MPI_Send(data, bytes, MPI_BYTE, 1, 0, WORLD);
		} else {
			MPI_Recv(data, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
			consume(3000);
		}
	}
	MPI_Finalize();
}
