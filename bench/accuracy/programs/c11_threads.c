/* Double buffering with C11's threads, which do not pass through the public pthread calls. */
#include "work.h"
#include <threads.h>

WORK(draw)
WORK(present)

enum {
	FRAMES = 100
};

static mtx_t mutex;
static cnd_t frame_drawn, frame_shown;
static int drawn, shown;

static void await_count(const int *count, int least, cnd_t *changed)
{
	mtx_lock(&mutex);
	while (*count < least)
		cnd_wait(changed, &mutex);
	mtx_unlock(&mutex);
}

static void raise_count(int *count, cnd_t *changed)
{
	mtx_lock(&mutex);
	++*count;
	cnd_signal(changed);
	mtx_unlock(&mutex);
}

static int presenter(void *unused)
{
	(void)unused;
	for (int frame = 0; frame < FRAMES; frame++) {
		await_count(&drawn, frame + 1, &frame_drawn);
		present(2800 * size_of(7 * frame));
		raise_count(&shown, &frame_shown);
	}
	return 0;
}

int main(void)
{
	thrd_t thread;
	mtx_init(&mutex, mtx_plain);
	cnd_init(&frame_drawn);
	cnd_init(&frame_shown);
	thrd_create(&thread, presenter, NULL);
	for (int frame = 0; frame < FRAMES; frame++) {
		await_count(&shown, frame - 1, &frame_shown);
		draw(3600 * size_of(frame));
		raise_count(&drawn, &frame_drawn);
	}
	thrd_join(thread, NULL);
}
