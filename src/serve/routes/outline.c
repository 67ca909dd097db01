// The mean numbers of threads that were running and runnable in each pixel, for the small picture above every view.
#include "base/memory.h"
#include "serve/ledger.h"
#include "serve/route.h"

#include <math.h>
#include <string.h>

static void write_means(const struct strip *sums, yajl_gen json, const char *key, enum activity activity)
{
	json_array(json, key);
	for (size_t x = 0; x < sums->ruler->width; x++)
		json_real(json, NULL, round(100.0 * sums->pixels[x].shares[activity]) / 100);
	json_end_array(json);
}

static struct error *answer(struct request *request)
{
	struct ruler ruler = ruler_of_request(request);
	struct strip sums;
	struct strip strip;
	strip_init(&sums, &ruler);
	strip_init(&strip, &ruler);
	for (uint32_t thread = 1; thread < request->model->threads.count; thread++) {
		memset(strip.pixels, 0, ruler.width * sizeof *strip.pixels);
		ledger_fill(request->session, thread, &strip);
		for (size_t x = 0; x < ruler.width; x++)
			for (int activity = ACTIVITY_RUNNING; activity <= ACTIVITY_RUNNABLE; activity++)
				sums.pixels[x].shares[activity] += strip.pixels[x].shares[activity];
	}
	write_means(&sums, request->json, "running", ACTIVITY_RUNNING);
	write_means(&sums, request->json, "runnable", ACTIVITY_RUNNABLE);
	strip_deinit(&strip);
	strip_deinit(&sums);
	return NULL;
}

const struct route outline_route = { "outline", answer, embed_plainly };
