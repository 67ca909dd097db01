#include "cli/range.h"

#include "base/duration.h"

static int64_t chosen_from_ns, chosen_to_ns = MAX_TIME_NS;

const struct option_group range_options =
	OPTION_GROUP("Part of the trace",
		     { "from", 0, "TIME", "start this long after the recording began, such as 1.5s", option_duration,
		       &chosen_from_ns },
		     { "to", 0, "TIME", "stop this long after the recording began", option_duration, &chosen_to_ns });

struct error *range_chosen(int64_t *from_ns, int64_t *to_ns)
{
	*from_ns = chosen_from_ns;
	*to_ns = chosen_to_ns;
	if (chosen_from_ns < chosen_to_ns)
		return NULL;
	struct error *error = error_create("--to %s is not after --from %s", duration_text(chosen_to_ns).text,
					   duration_text(chosen_from_ns).text);
	return error_as_usage(error_with_remedy(error, "both count from the start of the recording"));
}
