// Stands in for the runtime's feed in a tree that has none.
#include "record/runtime_feed.h"
#ifdef NO_RUNTIME_FEED
#pragma GCC diagnostic ignored "-Wunused-parameter"
struct error *runtime_feed_create(const struct runtime_feed_options *options, struct runtime_feed **feed)
{
	return error_create("this build has no runtime");
}
void runtime_feed_destroy(struct runtime_feed *feed)
{
}
char **runtime_feed_environment(struct runtime_feed *feed, char *const *environment)
{
	return NULL;
}
void runtime_feed_costs(const struct runtime_feed *feed, struct record_run *run)
{
}
double runtime_feed_drain(struct runtime_feed *feed, struct tracker *tracker, int64_t until_ns)
{
	return 0;
}
#endif
