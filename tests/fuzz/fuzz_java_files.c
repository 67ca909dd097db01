// The recorder's reading of the files that a JVM leaves. The same bytes serve as each of them.
#include "record/java/jit/jit.h"
#include "record/java/tally.h"
#include "record/tracker_owner.h"
#include "runtime/hostile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	struct tracker *tracker = tracker_create((struct sink){ hostile_put, &(struct hostile_tally){ 0 } }, 0);
	struct cursor file = cursor_over(bytes, size_bytes);
	tally_put(tracker, file, 1);
#ifdef TAUT_HAS_JIT
	struct jvm jvm = { .pid = 1 };
	vec_push(&jvm.samples, (struct jvm_sample){ INT64_MAX / 4, 0x1010, 0, 1 });
	jit_put_bytes(tracker, &jvm, &file, 1, file);
	vec_deinit(&jvm.samples);
	methods_deinit(&jvm.methods);
#endif
	tracker_destroy(tracker);
	return 0;
}
