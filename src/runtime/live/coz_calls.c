// The calls by which newer versions of coz.h tell of blocking that no wrapper sees.
#include "runtime/live/live.h"
#include "runtime/real.h"

void add_delays(void) __asm__("_coz_add_delays");
WRAPPER void add_delays(void)
{
	if (process.is_live)
		live_catch_up(SITE);
}

// Both halves must name one site, by which the next such wait is expected to end as the last did.
static const struct wait marked_wait = { .call = CALL_UNKNOWN };

void pre_block(void) __asm__("_coz_pre_block");
WRAPPER void pre_block(void)
{
	if (process.is_live)
		live_begin_wait(&marked_wait);
}

// `skips_delays` says that another thread ended the wait.
void post_block(int skips_delays) __asm__("_coz_post_block");
WRAPPER void post_block(int skips_delays)
{
	if (process.is_live)
		live_end_wait(&marked_wait, skips_delays ? STATUS_OK : STATUS_TIMEOUT, 0, 0);
}
