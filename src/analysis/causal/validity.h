// What the trace shows that live experiments cannot allow for.
#pragma once

#include "replay/replay.h"
#include "table/answer.h"

struct validity {
	double crowded;  // The share of the threads' wanted core time in which more wanted a core than there were.
	double hindered; // The same share, in which other programs kept them from one, then or later.
	double counted;  // The share of the work under locks so hot that the runtime's own cost matters.
	double unseen;   // The most of a thread's time that was blocked outside any call, and taken for work.
	bool is_driven;  // The outside sets the pace, and the outside cannot be delayed.
};

// Also warns of each that matters.
struct validity validity_find(const struct replay *replay, struct answer *answer);

// How much of the delay may have been counted wrongly, beyond the method's usual error. Above 0, nothing is decided.
double validity_doubt(const struct validity *validity);
