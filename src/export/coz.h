// Live experiments as a profile for Coz's viewer.
#pragma once

#include "export/export.h"

struct error *coz_write(const struct model *model, FILE *out);

// Only those of one series, as Coz adds each run to its profile.
void coz_write_series(const struct experiments *experiments, uint64_t series, FILE *out);
