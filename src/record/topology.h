// What the CPUs that this process may use have in common.
#pragma once

#include "record/sink.h"

// Writes a `cpu` record for each.
void topology_put(const struct sink *sink);
