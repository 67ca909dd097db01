// The flame graph of the selection. "focus" lists the functions from a root down to the call that is zoomed to.
#include "analysis/pictures/flame.h"

#include "serve/route.h"
#include "serve/scoping.h"

static const char *const orders[] = { "calls", "callers", NULL };

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	enum weight weight = request_weight(request, &scope);
	struct selection selection = scope_selection(&scope, weight);
	u32_vec focus = { 0 };
	request_list(request, "focus", MAX(request->model->code.functions.count, 1 << 16), &focus);
	// An exported page cannot ask for more when it zooms, so it gets some detail in hand.
	struct flame_options options = {
		.is_inverted = request_choice(request, "order", orders),
		.stacks = scope.stacks,
		.focus = focus.items,
		.focus_depth = focus.count,
		.width_pixels = (size_t)request_integer(request, "width", 2500, 1, 20000),
	};
	struct profile profile;
	struct answer result = { 0 };
	profile_init(&profile, request->model);
	selection_profile(&selection, &profile);
	flame_answer(&profile, &options, &result);
	request_send(request, &result);
	profile_deinit(&profile);
	vec_deinit(&focus);
	return NULL;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	(void)session;
	for (const char *const *order = orders; *order; order++)
		for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
			embed(embedding, "weight", weight_name(weight), "order", *order, NULL);
	embed_left_out(embedding, "calls with under 0.04% of a flame graph's time");
}

const struct route flame_route = { "flame", answer, embed_all };
