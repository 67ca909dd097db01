/* Two processes held back by a mutex in shared memory. */
#include "work.h"
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(plan_query)
WORK(write_page)

int main(void)
{
	pthread_mutexattr_t shared;
	pthread_mutex_t *mutex = mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (mutex == MAP_FAILED)
		return 1;
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(mutex, &shared);
	pid_t child = fork();
	for (int i = child ? 0 : 1000, end = i + 160; i < end; i++) {
		plan_query(700 * size_of(i));
		pthread_mutex_lock(mutex);
		write_page(1100 * size_of(3 * i));
		pthread_mutex_unlock(mutex);
	}
	if (child)
		wait(NULL);
}
