/* More threads than cores. All work counts while the cores are full; the longest thread ends alone. */
#include "team.h"
#include "work.h"

WORK(long_job)
WORK(short_job)

static void *job(void *rank)
{
	if (rank)
		short_job(60000 * size_of(rank_of(rank)));
	else
		long_job(220000);
	return NULL;
}

int main(void)
{
	team_run(7, job);
}
