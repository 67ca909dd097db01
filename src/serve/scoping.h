// The page's selection, as the analyses in analysis/pictures take it.
#pragma once

#include "analysis/pictures/scope.h"
#include "serve/request.h"

// Its times are cut to the run. A selected function narrows the stacks, and a selected thread or process the threads.
// It lasts as long as the request.
struct scope request_scope(struct request *request);

// From the parameter "weight". Gives the scope, if there is one, the critical path if that is the weight.
enum weight request_weight(struct request *request, struct scope *scope);

// Writes the answer under the key "answer", with all its rows, and frees it.
void request_send(struct request *request, struct answer *answer);

// Writes the numbers of a table with one column as a plain array, which is far shorter than json_table().
void json_numbers(yajl_gen json, const char *key, const struct table *table);
