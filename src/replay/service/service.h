// What a server was asked to do: requests, when each arrived, and where the replay notes their times. Regions and spans
// count as requests too. How arrivals are inferred is told in docs/servers.md.
#pragma once

#include "model/model.h"
#include "replay/terms.h"

enum series_kind {
	SERIES_SOCKET,
	SERIES_SPAN,
	SERIES_REGION
};

// Requests that are measured together.
struct series {
	enum series_kind kind;
	uint32_t object;   // A label, or the listener if one was seen.
	size_t first, end; // In the requests, which are in the order in which they were taken.
};

// A request and its reply.
struct exchange {
	int64_t taken_ns, begun_ns, ended_ns;
	// The first read of it, the write of its reply and, if its client was recorded too, the write that sent it. For
	// a region or a span, `sent` and `taken` are its beginning.
	struct place taken, ended, sent;
	uint32_t socket, object, kind; // The last two are its series's.
	uint32_t arrival;              // If it came from outside; else 0.
	uint32_t begin_stamp, end_stamp;
};

// How the time of an arrival is known.
enum basis {
	BASIS_SEEN,     // The server was waiting for it.
	BASIS_SCHEDULE, // Its client sends at a fixed rate.
	BASIS_REPLY,    // Its client waits for each reply, and then thinks for the usual time.
	BASIS_CHANCE,   // Its client sends at irregular times.
	BASIS_ASSUMED,  // The server hardly ever waited, so nothing shows what its client does.
	BASIS_COUNT
};

// A request or a connection from outside the recording.
struct arrival {
	int64_t latest_ns, earliest_ns; // It cannot have come outside these.
	int64_t at_ns[RULES_COUNT];
	int64_t due_ns[RULES_COUNT]; // The same times, dealt out in the order in which their thread took them.
	struct place gate;           // The event that cannot happen before it.
	uint32_t source;             // The socket or the listener.
	uint32_t client; // Arrivals with the same one are timed together. A listener has each connection's first.
	uint32_t accept; // The arrival of its connection, if that came earlier and this is its first.
	uint32_t part;   // Of the plan, for the wait.
	// Each an index in the requests, plus one, or 0: its own, and the one whose reply its client waited for.
	uint32_t request, after;
	uint8_t basis;
	bool follows_gate; // It is what comes after the event that needs it.
};

// One thread's passes through a progress point, of which only the first and the last have stamps.
struct passer {
	int64_t times_ns[2];
	uint32_t stamps[2];
	double units, first_units;
};

// One TAUT_PROGRESS.
struct progress_point {
	uint32_t label;
	bool is_endless; // Its threads would have gone on, had they not been cut off.
	double units;
	VEC(struct passer) passers;
};

struct service {
	VEC(struct series) series;
	VEC(struct exchange) requests;
	VEC(struct arrival) arrivals; // From 1.
	VEC(struct progress_point) points;
	int64_t first_arrival_ns;
	size_t heartbeats; // Times that a timer set off writes after a reply, which were left out of it.
};

void service_deinit(struct service *service);

// When it comes in a replay that has noted these stamps, in the model's time. In a flood, all come with the first.
double arrival_due_ns(const struct service *service, const struct arrival *arrival, enum rules rules,
		      const double *stamps_ns, bool is_flood);
