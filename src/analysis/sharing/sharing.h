// Which threads pass which cache lines to each other, whether they need what is in them, and where they should run.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Its tables are "objects", "matrix", "threads", "pairs", "phases", "timeline" and "homes" (see docs/sharing.md).
void sharing_answer(const struct model *model, struct answer *answer);
