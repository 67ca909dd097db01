// One thread parses records and hands them through a pipe to another, which encodes and stores them.
#include "plant.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	BATCHES = 600,
	RECORDS = 2048
};

struct batch {
	uint64_t records[RECORDS];
};

static int ends[2];

FUNCTION void parse_batch(struct batch *batch, uint64_t state)
{
	for (int i = 0; i < RECORDS; i++) {
		for (int field = 0; field < 110; field++)
			state = mix(state);
		batch->records[i] = state;
	}
}

FUNCTION uint64_t checksum(const struct batch *batch)
{
	uint64_t sum = 0;
	for (int i = 0; i < 30 * RECORDS; i++)
		sum = mix(sum ^ batch->records[i % RECORDS]);
	return sum;
}

FUNCTION void encode_batch(struct batch *batch)
{
	for (int i = 0; i < RECORDS; i++)
		for (int round = 0; round < 110; round++)
			batch->records[i] = mix(batch->records[i]);
}

FUNCTION void store_batch(int file, const struct batch *batch)
{
	size_t piece_bytes = PLANTED(SMALL_WRITES) ? 32 : sizeof *batch;
	for (size_t at = 0; at < sizeof *batch; at += piece_bytes)
		if (write(file, (const char *)batch + at, piece_bytes) < 0)
			exit(1);
}

FUNCTION void acknowledge(int number)
{
	if (PLANTED(NEW_SLEEP) && number % 10 == 0)
		usleep(4000);
}

FUNCTION void rotate_log(int number)
{
	if (number % 200 == 199 && system(PLANTED(SLOW_HELPER) ? "head -c 2000000 text | gzip >log.gz" : "true") != 0)
		exit(1);
}

FUNCTION void *consume(void *unused)
{
	static struct batch batch;
	FILE *input = fdopen(ends[0], "r");
	int file = open("shipped", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	for (int number = 0; fread(&batch, sizeof batch, 1, input); number++) {
		encode_batch(&batch);
		batch.records[0] = checksum(&batch);
		store_batch(file, &batch);
		acknowledge(number);
		rotate_log(number);
	}
	return unused;
}

int main(void)
{
	static struct batch batch;
	pthread_t consumer;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return 1;
	pthread_create(&consumer, NULL, consume, NULL);
	for (uint64_t number = 0; number < BATCHES; number++) {
		parse_batch(&batch, number);
		batch.records[0] = checksum(&batch);
		if (write(ends[1], &batch, sizeof batch) < 0)
			return 1;
	}
	close(ends[1]);
	pthread_join(consumer, NULL);
}
