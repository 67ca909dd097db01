// Who sent how much to whom, and through which routines.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Sets "messages", "bytes" and "collectives", and adds "matrix" and "routines".
void traffic_answer(const struct model *model, struct answer *answer);
