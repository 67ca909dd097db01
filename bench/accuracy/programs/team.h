/* Threads that run one function, each given its rank. */
#pragma once
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
	TEAM_LIMIT = 64
};

struct team {
	pthread_t threads[TEAM_LIMIT];
	int size;
};

static inline int rank_of(void *argument)
{
	return (int)(intptr_t)argument;
}

static inline void team_start(struct team *team, int size, void *(*entry)(void *))
{
	if (size > TEAM_LIMIT)
		abort();
	team->size = size;
	for (intptr_t rank = 0; rank < size; rank++)
		if (pthread_create(&team->threads[rank], NULL, entry, (void *)rank) != 0)
			abort();
}

static inline void team_join(struct team *team)
{
	for (int rank = 0; rank < team->size; rank++)
		pthread_join(team->threads[rank], NULL);
}

static inline void team_run(int size, void *(*entry)(void *))
{
	struct team team;
	team_start(&team, size, entry);
	team_join(&team);
}
