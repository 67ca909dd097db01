// What JVMs write into files instead of the shared memory: the log of their compilers, or their counts of bytecodes.
// The first JVM makes a private folder for them, and they become records when the recording ends.
#pragma once

#include "base/error.h"
#include "record/java/options.h"
#include "record/methods.h"

struct java_feed;

// Fills in `shared`. The agents lie beside the runtime. Without a feed, there is nothing to be had from files.
struct error *java_feed_create(const struct java_options *options, const char *runtime_path, struct shared_java *shared,
			       struct java_feed **feed);
// Removes the folder. Like the rest, it does nothing without a feed.
void java_feed_destroy(struct java_feed *feed);

// `pid` is as the JVM sees it, and `address` is that of the instruction.
void java_feed_add_sample(struct java_feed *feed, uint32_t pid, uint64_t address, const struct record *sample);
// Takes a JVM's methods over, and leaves them empty.
void java_feed_keep_methods(struct java_feed *feed, uint32_t pid, struct methods *methods);

// After the last of those.
void java_feed_finish(struct java_feed *feed, struct tracker *tracker);
