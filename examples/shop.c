// The tutorial's program. Two clerks price orders and print receipts. Built with -DFIXED, they price outside the lock.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	CLERKS = 2
};

static pthread_mutex_t cart_mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned long takings;
static long orders = 2000;

__attribute__((noinline)) static unsigned long reprice(unsigned long order)
{
	for (int item = 0; item < 60000; item++)
		order = (order ^ order >> 7) * 31 + 1;
	return order % 100;
}

__attribute__((noinline)) static unsigned long print_receipt(unsigned long price)
{
	for (int letter = 0; letter < 25000; letter++)
		price = (price ^ price >> 9) * 33 + 1;
	return price;
}

static void *clerk(void *receipts)
{
	for (long order = 0; order < orders; order++) {
#ifdef FIXED
		unsigned long price = reprice(order);
		pthread_mutex_lock(&cart_mutex);
#else
		pthread_mutex_lock(&cart_mutex);
		unsigned long price = reprice(order);
#endif
		takings += price;
		pthread_mutex_unlock(&cart_mutex);
		*(unsigned long *)receipts += print_receipt(price);
	}
	return NULL;
}

int main(int count, char **words)
{
	orders = count > 1 ? strtol(words[1], NULL, 10) : orders;
	pthread_t clerks[CLERKS];
	unsigned long receipts[CLERKS] = { 0 };
	for (int i = 0; i < CLERKS; i++)
		pthread_create(&clerks[i], NULL, clerk, &receipts[i]);
	for (int i = 0; i < CLERKS; i++)
		pthread_join(clerks[i], NULL);
	printf("%lu\n", takings);
}
