/* Tellers take the journal's lock inside the account's, so whoever holds the journal holds up the account too. */
#include "team.h"
#include "work.h"

WORK(debit)
WORK(append)
WORK(audit)
WAIT(next_customer)
WAIT(next_audit)

static pthread_mutex_t account_mutex = PTHREAD_MUTEX_INITIALIZER, journal_mutex = PTHREAD_MUTEX_INITIALIZER;

static void *teller(void *rank)
{
	for (int i = 1000 * rank_of(rank), end = i + 100; i < end; i++) {
		next_customer(600 * size_of(i));
		pthread_mutex_lock(&account_mutex);
		debit(900 * size_of(3 * i));
		pthread_mutex_lock(&journal_mutex);
		append(400);
		pthread_mutex_unlock(&journal_mutex);
		pthread_mutex_unlock(&account_mutex);
	}
	return NULL;
}

int main(void)
{
	struct team tellers;
	team_start(&tellers, 2, teller);
	for (int i = 0; i < 20; i++) {
		next_audit(5000);
		pthread_mutex_lock(&journal_mutex);
		audit(6000);
		pthread_mutex_unlock(&journal_mutex);
	}
	team_join(&tellers);
}
