// One question from the page: its parameters, the selection that all views share, and where the answer goes.
#pragma once

#include "base/error.h"
#include "serve/json.h"
#include "serve/session.h"

struct parameter {
	const char *name, *value;
};

typedef VEC(struct parameter) parameter_vec;

// From the parameters "from" and "to", in nanoseconds, and "threads", such as "1,4-7".
struct page_selection {
	int64_t from_ns, to_ns; // The whole run unless given. Never empty, though it may reach outside the run.
	bool *threads;          // By thread number; all are true unless some were chosen.
	bool is_whole;          // It leaves out no time and no thread.
};

struct request {
	struct session *session;
	const struct model *model;
	const parameter_vec *parameters;
	struct page_selection selection;
	yajl_gen json;           // An object is open: the route writes its members.
	struct string_set texts; // For the route's own use.
	size_t max_rows;         // For json_table() and json_answer().
	int socket;              // Or -1 when the answer goes into an exported page.
	// The first bad parameter. It is sent instead of whatever the route wrote, so a route need not check for it.
	struct error *error;
	struct target target;
	bool has_target;
};

void request_init(struct request *request, struct session *session, const parameter_vec *parameters, int socket);
void request_deinit(struct request *request);

// These give `usual` when the parameter is absent or bad.
const char *request_text(const struct request *request, const char *name, const char *usual);
double request_number(struct request *request, const char *name, double usual, double low, double high);
int64_t request_integer(struct request *request, const char *name, int64_t usual, int64_t low, int64_t high);
// The index of the value among `choices`, which end with NULL; the first is the usual one.
size_t request_choice(struct request *request, const char *name, const char *const *choices);
// Appends the numbers of a list such as "1,4-7", in its order. Each must be below `limit`, and so must their count.
void request_list(struct request *request, const char *name, size_t limit, u32_vec *numbers);

// The selected function: the parameter "function", which may be any target. NULL if there is none.
const struct target *request_target(struct request *request);

// Whether the page has stopped waiting. It costs a system call; long work should ask now and then, and give up.
bool request_is_cancelled(const struct request *request);
