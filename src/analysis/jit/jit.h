// What a JVM's compilers did, and what that cost the program. docs/jit.md lists the tables.
#pragma once

#include "model/model.h"
#include "table/answer.h"

// `counted` may be NULL. It is another run of the same program, with exact counts of what its bytecode asks for.
void jit_answer(const struct model *model, const struct model *counted, struct answer *answer);
void jit_usual_answer(const struct model *model, struct answer *answer);
