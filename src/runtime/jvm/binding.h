// How the JVMTI agent and the runtime meet. The agent looks up JVM_SERVICES by name, so that a JVM which inherits its
// -agentpath outside a recording runs as usual.
#pragma once

#include "format/jvm_events.h"
#include "runtime/waits.h"

#include <ucontext.h>

#define JVM_SERVICES "taut_jvm_services"
#define JVM_NO_HOOKS "nohooks" // The agent's one option.

// Fills in up to JVM_MAX_FRAMES sites of the calling thread, innermost first, and returns how many. `context` is where
// a signal interrupted it, or NULL in a native method. Must be signal-safe.
typedef size_t jvm_walker(const ucontext_t *context, uint64_t *sites);

struct jvm_services {
	// Once. False if nothing is being recorded.
	bool (*attach)(jvm_walker *walk, uint64_t address_in_jvm);
	// The calling thread runs Java from now on: its samples and waits get their stacks from the walker.
	void (*adopt_thread)(void);
	// Adds an event of the calling thread, with up to EVENT_MAX_PAYLOAD_BYTES. Without `ticks` it is stamped now.
	void (*record)(struct event event, const void *payload, size_t payload_bytes);
	// A wait whose site is a jvm_site() has the stack that was last recorded as JVM_WAIT_STACK, if any.
	void (*wait_begin)(struct wait *wait);
	void (*wait_end)(const struct wait *wait, enum status status, uint64_t value, uint64_t object);
	uint64_t (*now_ticks)(void);
	uint64_t (*ticks_of_us)(uint64_t microseconds);
};

// For the rest of the runtime. Both take an entered thread that has been adopted; the second returns whether it did.
void jvm_record_sample(struct thread *thread, const ucontext_t *context, struct event sample);
bool jvm_offer_stack(struct thread *thread, uint64_t now);
