/* The main thread polls a flag that a helper sets: `poll_flag sleep` naps between looks, `poll_flag yield` yields. */
#include "team.h"
#include "work.h"
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

WORK(build_table)
WORK(prepare_query)
WORK(use_table)

static atomic_bool is_built;

static void *builder(void *unused)
{
	build_table(45000);
	is_built = true;
	return unused;
}

int main(int argc, char **argv)
{
	bool yields = argc > 1 && strcmp(argv[1], "yield") == 0;
	for (int round = 0; round < 6; round++) {
		struct team builders;
		is_built = false;
		team_start(&builders, 1, builder);
		prepare_query(18000);
		while (!is_built) {
			if (yields)
				sched_yield();
			else
				usleep(1000);
		}
		use_table(20000);
		team_join(&builders);
	}
}
