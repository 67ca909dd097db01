// Where each thread's lifetime went.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// Adds "threads"; "thread_time", the shares of all their time; and "waits", the waits for the outside by what they were
// for.
void budget_answer(const struct model *model, struct answer *answer);
