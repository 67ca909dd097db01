// The rate at a progress point, in units a second: in a replay that has noted these stamps or, if NULL, as recorded.
#pragma once

#include "replay/service/service.h"

// Between the first pass of any thread and the last.
double progress_rate(const struct progress_point *point, const double *stamps_ns);

// If each thread kept its own pace for as much of the run as it did in the recording.
double progress_summed_rate(const struct progress_point *point, const double *stamps_ns);
