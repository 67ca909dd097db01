// What the files of the latency analysis share.
#pragma once

#include "analysis/latency/latency.h"
#include "model/profile.h"
#include "replay/service/latency.h"

struct subject {
	const struct replay *replay;
	const struct model *model;
	const struct service *service;
	struct answer *answer;
	const char *prefix; // Of the keys.
	u32_vec order;      // Of the series, the most important first.
};

// subject.c
void subject_init(struct subject *subject, const struct replay *replay, struct answer *answer, const char *prefix);
void subject_deinit(struct subject *subject);
// The first in that order, or NULL.
const struct series *subject_main_series(const struct subject *subject);
bool subject_is_server(const struct subject *subject);
const char *subject_key(const struct subject *subject, const char *name);
const char *series_name(const struct subject *subject, const struct series *series);
// Says what latency is measured from, and warns of what makes it or its predictions doubtful.
void subject_explain(const struct subject *subject);

// parts.c. Adds "parts": where typical requests and the slowest spent their time.
void add_parts(const struct subject *subject);

// fixes.c. Adds "fixes", ranked by what they take off the mean latency of the main series.
void add_fixes(const struct subject *subject, const struct outlook *baseline);
