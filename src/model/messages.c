#include "model/messages.h"

void messages_init(struct messages *messages)
{
	*messages = (struct messages){ 0 };
	vec_push(&messages->ranks, (struct rank){ .host = "", .label = "" });
	vec_extend(&messages->calls, 1);
	vec_extend(&messages->sent, 1);
	vec_extend(&messages->collectives, 1);
}

void messages_deinit(struct messages *messages)
{
	vec_deinit(&messages->ranks);
	vec_deinit(&messages->memberships);
	vec_deinit(&messages->calls);
	vec_deinit(&messages->sent);
	vec_deinit(&messages->collectives);
	vec_deinit(&messages->parties);
	vec_deinit(&messages->needs);
}

const struct need *first_need(const struct messages *messages, uint32_t call)
{
	size_t low = 0;
	for (size_t high = messages->needs.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (messages->needs.items[middle].call < call)
			low = middle + 1;
		else
			high = middle;
	}
	return low < messages->needs.count ? &messages->needs.items[low] : NULL;
}

const char *wait_state_name(enum wait_state state)
{
	static const char *const names[WAIT_STATE_COUNT] = { "none",       "late sender", "late receiver",
							     "collective", "unrecorded",  "unfinished" };
	return names[state];
}
