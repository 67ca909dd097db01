// Uses what the wrappers of OpenMP must pass on unchanged, and prints what it computed.
#include <omp.h>
#include <stdio.h>
#include <string.h>

struct large {
	_Alignas(64) long values[100];
};

static long with_tasks(void)
{
	struct large large = { .values[99] = 3 };
	long sum = 0, chain = 1;
#pragma omp parallel
#pragma omp single
	{
		for (int i = 0; i < 1000; i++) {
#pragma omp task firstprivate(large) untied
#pragma omp atomic
			sum += large.values[99] + (long)((size_t)&large % 64);
		}
		for (int i = 0; i < 20; i++) {
#pragma omp task depend(inout : chain) if (i % 3) final(i % 2)
			chain = chain * 3 + i;
		}
#pragma omp taskwait
#pragma omp taskloop reduction(+ : sum) num_tasks(7)
		for (long i = 100; i > 0; i -= 3)
			sum += i;
	}
	return sum + chain;
}

static long with_loops(void)
{
	long sum = 0, order = 0;
	omp_nest_lock_t lock;
	omp_init_nest_lock(&lock);
#pragma omp parallel reduction(+ : sum)
	{
		int shared_value;
#pragma omp single copyprivate(shared_value)
		shared_value = 5;
#pragma omp for schedule(dynamic, 3) ordered nowait
		for (unsigned long i = 0; i < 50; i++) {
#pragma omp ordered
			order = (order * 7 + (long)i) % 1000003;
		}
#pragma omp for schedule(runtime)
		for (int i = 0; i < 100; i++) {
			omp_set_nest_lock(&lock);
			omp_set_nest_lock(&lock);
			sum += shared_value;
			omp_unset_nest_lock(&lock);
			omp_unset_nest_lock(&lock);
		}
#pragma omp sections
		{
#pragma omp section
#pragma omp critical(named)
			sum += 1000;
#pragma omp section
#pragma omp parallel for reduction(+ : sum) num_threads(2)
			for (int i = 0; i < 10; i++)
				sum += i;
		}
	}
	return sum + order;
}

int run(void);

int run(void)
{
	return printf("%ld %ld\n", with_tasks(), with_loops()) < 0;
}

int main(void)
{
	return run();
}
