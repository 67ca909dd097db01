// What holds this program back, and what should I fix first?
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

// The figures and tables are those of `taut report --json`, listed in docs/commands.md.
void report_answer(const struct replay *replay, struct answer *answer);
