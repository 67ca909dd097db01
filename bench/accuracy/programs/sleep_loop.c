/* The control for polling and heartbeats: this loop sleeps a fixed number of times, so it does set the run time. */
#include "team.h"
#include "work.h"

WORK(compute)
WORK(read_sensor)
WAIT(settle)

static void *sampler(void *unused)
{
	for (int i = 0; i < 70; i++) {
		settle(5000);
		read_sensor(500);
	}
	return unused;
}

int main(void)
{
	struct team samplers;
	team_start(&samplers, 1, sampler);
	compute(280000);
	team_join(&samplers);
}
