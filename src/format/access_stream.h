// The memory through which programs built with `taut cc --memory` send their events to the recorder, which analyses
// them as they come. Each thread fills a ring of its own, and waits when that is full. The program can overwrite any of
// it: the recorder must check whatever it reads.
#pragma once

#include "format/access_sampling.h"
#include "format/sites.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
	ACCESS_RING_EVENTS = 1 << 16,
	ACCESS_RING_COUNT = 512,
	ACCESS_TABLES_BYTES = 256 << 20,
	// While a process has several threads, so many events at most follow each stamp.
	ACCESS_STAMP_EVERY = 64,
};

// See enum site_kind. A range of 4 GB or more comes in pieces.
struct access_event {
	uint64_t address;
	uint32_t site, number;
};

enum ring_state {
	RING_FREE,
	RING_CLAIMED,
	RING_OPEN,
	RING_CLOSED
};

// Its first event is a stamp. A signal handler that interrupts the adding of an event writes to another ring.
struct access_ring {
	_Alignas(128) _Atomic uint64_t head; // How many events have been added.
	_Alignas(128) _Atomic uint64_t tail; // And how many of them have been analysed.
	// A lone thread moves `head` only now and then, and counts here. These events are sure to be there once it is
	// gone.
	_Alignas(128) _Atomic uint64_t streamed;
	_Alignas(128) struct access_event events[ACCESS_RING_EVENTS];
};

struct ring_owner {
	_Atomic uint32_t state;
	uint32_t pid, tid, namespace;
	uint32_t space, image; // The first is new with each fork and exec, the second only with exec.
};

// A struct site_table follows, padded to a multiple of 8 bytes.
struct stream_table {
	_Atomic uint32_t size_bytes; // With this header. Zero until the rest is written.
	uint32_t first_site;
};

enum stream_loss {
	LOSS_NO_RING = 1,
	LOSS_NO_TABLE = 2,
	LOSS_STOPPED = 4, // The program entered a sandbox, or could not map the stream.
};

struct access_stream {
	// Robust, and held by the recorder while it analyses: the kernel marks it if the recorder dies.
	pthread_mutex_t presence;
	_Atomic uint32_t is_stopped;
	_Atomic uint32_t losses;
	_Atomic uint32_t site_count, ring_count; // The second is a high-water mark.
	_Atomic uint64_t tables_bytes;
	struct access_sampling sampling;
	struct ring_owner owners[ACCESS_RING_COUNT];
	_Alignas(4096) uint8_t tables[ACCESS_TABLES_BYTES];
	struct access_ring rings[ACCESS_RING_COUNT];
};
