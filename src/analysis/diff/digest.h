// One run's time, by the nodes of the shared tree.
#pragma once

#include "analysis/critical_path.h"
#include "analysis/diff/tree.h"

struct cost {
	double time_ns;    // In all threads.
	double sampled_ns; // The weight of its own samples. Where that is less, they were stretched to fill their
			   // class.
	// On the critical path. Work also gets the time for which it kept the path from a core.
	double path_ns;
	double count; // Of waits; for work, of its calls that read, write or take a lock.
};

typedef VEC(struct cost) cost_vec;

struct digest {
	const struct model *model;
	cost_vec costs;
	// The rest of the path: waiting for a core that the program's own threads did not have.
	double disturbed_ns;
	critical_path path;
	uint32_t *roots;      // By thread: the node beneath which its stacks are.
	struct map crossings; // From a sample's node and the next one's: how often. A thread begins at node 0.
};

// `costs` reaches to the last node that this run has.
void digest_init(struct digest *digest, struct call_tree *tree, const struct model *model);
void digest_deinit(struct digest *digest);
