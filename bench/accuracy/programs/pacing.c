/* Frames are paced by absolute deadlines, counted from the end of loading: faster frames only sleep longer. */
#include "work.h"

WORK(load_scene)
WORK(render_frame)
WORK(save_scene)

int main(void)
{
	struct timespec deadline;
	load_scene(80000);
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	for (int frame = 0; frame < 40; frame++) {
		render_frame(3600 * size_of(frame));
		deadline.tv_nsec += 6000000;
		deadline.tv_sec += deadline.tv_nsec / 1000000000;
		deadline.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
	}
	save_scene(80000);
}
