// How the analyses speak of threads, code, waits and limits. Each text is kept in `texts`, unless it is the model's.
#pragma once

#include "replay/limit.h"

// Its own name if it has one, else its start routine, else its program's name.
const char *thread_label(const struct model *model, const struct thread *thread);

// A function without its parameters and template arguments.
const char *function_label(struct string_set *texts, const struct model *model, uint32_t stack);

// "cart.c:212", or NULL.
const char *place_label(struct string_set *texts, const struct model *model, uint32_t stack);

// "reading pipe:[81]", "sleeping", "lock cart_mutex".
const char *wait_label(struct string_set *texts, const struct model *model, enum call call, uint32_t object);

// A few words: "lock cart_mutex", "serial phase in load".
const char *limit_label(struct string_set *texts, const struct model *model, const struct limit *limit);

// One word for scripts: "cores", "lock", "outside", "unexplained", "serial", "stage", "imbalance", "wake-ups",
// "threads", "latency", "tasks".
const char *limit_kind_name(enum limit_kind kind);

// A sentence or two on what held the recorded run back.
const char *limit_verdict(struct string_set *texts, const struct model *model, const struct limit *limit);

// What a thread is while its wait is unexplained: "blocked outside any call that taut sees".
const char *unexplained_words(const struct model *model);
