// Which targets to test when none is named: those that the replay expects most of, and the hottest of the rest, since
// the replay may be wrong about them.
#pragma once

#include "causal/causal.h"
#include "replay/replay.h"

// Adds their texts to `chosen`, which is empty, the most promising first. With a scope, they are lines within it.
void choose_targets(const struct replay *replay, const struct causal_options *options, struct string_set *chosen);

// Whether the text fits one of Coz's patterns, in which % stands for anything.
bool scope_matches(const char *pattern, const char *text);
