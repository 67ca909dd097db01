// What makes a comparison mean less than it seems to.
#pragma once

#include "analysis/diff/suspects.h"
#include "table/answer.h"

void cautions_add(const struct inquiry *inquiry, struct answer *answer);
