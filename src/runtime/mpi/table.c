#include "runtime/mpi/wrappers.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
bool calls_overlap = true;

static struct entry **open_bucket(struct table *table, uint64_t key)
{
	if (calls_overlap)
		pthread_mutex_lock(&mutex);
	return &table->buckets[key * 0x9e3779b97f4a7c15U >> (64 - TABLE_BITS)];
}

static void *close_bucket(struct entry *found)
{
	if (calls_overlap)
		pthread_mutex_unlock(&mutex);
	return found;
}

static struct entry **seek(struct entry **link, uint64_t key)
{
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

void table_put(struct table *table, struct entry *entry)
{
	struct entry **bucket = open_bucket(table, entry->key);
	entry->next = *bucket;
	close_bucket(*bucket = entry);
}

void *table_find(struct table *table, uint64_t key)
{
	return close_bucket(*seek(open_bucket(table, key), key));
}

void *table_take(struct table *table, uint64_t key)
{
	struct entry **link = seek(open_bucket(table, key), key);
	struct entry *found = *link;
	if (found)
		*link = found->next;
	return close_bucket(found);
}
