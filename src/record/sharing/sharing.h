// Follows cache lines from thread to thread, as if each had a cache of its own without limit, and sums that up in the
// records `transfers` and `home`.
#pragma once

#include "record/accesses/listener.h"

extern const struct access_listener sharing_listener;
