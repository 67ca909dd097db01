#include "base/progress.h"

static progress_listener *current_listener;

void progress_listen(progress_listener *listener)
{
	current_listener = listener;
}

void progress_announce(const char *activity, double done)
{
	if (current_listener)
		current_listener(activity, done);
}
