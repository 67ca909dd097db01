// Two workers draw documents, turn each into a set of words, and add that to a shared index.
#include "plant.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DOCUMENTS = 1400,
	WORDS = 2000,
	SLOTS = 1 << 16,
	WORKERS = 2
};

static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t postings[SLOTS];
static _Atomic int next_document;

FUNCTION void tokenize(int document, uint64_t *words)
{
	uint64_t state = (uint64_t)document;
	for (int i = 0; i < WORDS; i++) {
		for (int letter = 0; letter < 40; letter++)
			state = mix(state);
		words[i] = 1 + state % 1000;
	}
}

FUNCTION int unique_words(uint64_t *words)
{
	char is_seen[1001] = { 0 };
	int kept = 0;
	for (int i = 0; i < WORDS; i++) {
		if (PLANTED(QUADRATIC)) {
			int at = 0;
			while (at < kept && words[at] != words[i])
				at++;
			is_seen[words[i]] = at < kept;
		}
		if (!is_seen[words[i]]++)
			words[kept++] = words[i];
	}
	return kept;
}

FUNCTION void score_words(uint64_t *words, int count)
{
	for (int i = 0; i < count; i++)
		for (int round = 0; round < 200; round++)
			words[i] = mix(words[i]);
}

FUNCTION void insert_postings(const uint64_t *words, int count)
{
	for (int i = 0; i < count; i++)
		for (uint64_t copy = 0; copy < 12; copy++)
			postings[mix(words[i] + copy) % SLOTS]++;
}

FUNCTION void add_to_index(uint64_t *words, int count)
{
	if (!PLANTED(LONG_HOLD))
		score_words(words, count);
	pthread_mutex_lock(&index_mutex);
	if (PLANTED(LONG_HOLD))
		score_words(words, count);
	insert_postings(words, count);
	pthread_mutex_unlock(&index_mutex);
}

FUNCTION void *index_documents(void *first)
{
	uint64_t words[WORDS];
	for (int document; (document = next_document++) < DOCUMENTS;) {
		tokenize(document, words);
		add_to_index(words, unique_words(words));
		if (PLANTED(LOST_WORKER) && first && document > DOCUMENTS / 5)
			break;
	}
	return NULL;
}

int main(void)
{
	pthread_t workers[WORKERS];
	for (int i = 0; i < WORKERS; i++)
		pthread_create(&workers[i], NULL, index_documents, i ? NULL : workers);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	printf("%d\n", (int)postings[1]);
}
