// What each question needs a trace to contain, stated once. Commands, SQL, the viewer and exports all ask here, so that
// another tool's file is either answered truly or refused with what it lacks.
#pragma once

#include "base/error.h"
#include "model/model.h"
#include "table/answer.h"

// `name` is that of a command, an analysis, a route or a view of the page; "table NAME" in SQL; or an option such as
// "--by". One that is not listed needs a recording by taut.
bool needs_are_met(const struct model *model, const char *name);

// NULL if they are met.
struct error *needs_check(const struct model *model, const char *name);

// The same for needs that the caller states, as a set of enum content.
struct error *needs_check_contents(const struct model *model, const char *name, unsigned contents);

// Words for messages: "dependencies between threads", and how to get those.
const char *needs_content_name(enum content content);
const char *needs_remedy_for_dependencies(const struct model *model);

// The listed names in turn, and NULL past the last.
const char *needs_name(size_t index);

// For a model whose weights are no time: turns the answer's times into plain amounts, and "self_ns" into "self".
void needs_restate_times(const struct model *model, struct answer *answer);
