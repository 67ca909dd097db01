// Calls whose contexts are known. The argument chooses a part.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf landing;
static void *volatile kept;

static void leaf(void)
{
	sink++;
}

static void spin(int count)
{
	for (int i = 0; i < count; i++)
		leaf();
}

static int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int compare(const void *a, const void *b)
{
	leaf();
	return *(const int *)a - *(const int *)b;
}

static void other(void)
{
	sink--;
}

static void dispatch(void)
{
	static void (*volatile targets[])(void) = { leaf, leaf, leaf, other };
	for (volatile int i = 0; i < 8; i++)
		targets[i % 4]();
}

static void allocate(void)
{
	for (int i = 0; i < 10; i++) {
		kept = malloc(100);
		free(kept);
	}
	kept = calloc(5, 1000);
}

static void fall(int depth)
{
	if (!depth)
		longjmp(landing, 1);
	if (depth > 0)
		fall(depth - 1);
}

static void jump(void)
{
	for (volatile int i = 0; i < 3; i++) {
		if (!setjmp(landing))
			fall(4);
		leaf();
	}
}

static void *work(void *count)
{
	spin(*(int *)count);
	return NULL;
}

static void run_threads(void)
{
	static int counts[] = { 100, 300 };
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, &counts[i]);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void run_child(void)
{
	if (!fork()) {
		spin(5);
		raise(SIGKILL);
	}
	wait(NULL);
}

static void nap(void)
{
	usleep(20000);
}

int main(int argc, char **argv)
{
	const char *part = argc > 1 ? argv[1] : "";
	spin(3);
	spin(7);
	printf("%d\n", fibonacci(10));
	qsort((int[]){ 2, 1 }, 2, sizeof(int), compare);
	dispatch();
	allocate();
	jump();
	if (strcmp(part, "threads") == 0) {
		run_threads();
		run_child();
	}
	if (strcmp(part, "long") == 0) {
		nap();
		spin(20000);
	}
	return 0;
}
