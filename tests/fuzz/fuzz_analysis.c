// A trace, through the model and the replay to the answers of report, whatif, scale and path.
#include "analysis/promises.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size_bytes, size_t room_bytes);

// Most changes to single bytes only make the text unreadable, so three in four add a whole record instead.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size_bytes, size_t room_bytes, unsigned seed)
{
	char *record = random_record(seed, seed % 64 == 1 ? INT64_C(1) << 51 : 1000000);
	size_t length = strlen(record);
	if (seed % 4 && size_bytes + length <= room_bytes) {
		memcpy(data + size_bytes, record, length); // NOLINT(bugprone-not-null-terminated-result)
		size_bytes += length;
	} else {
		size_bytes = LLVMFuzzerMutate(data, size_bytes, room_bytes);
	}
	free(record);
	return size_bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	if (size_bytes)
		require_promises_of((const char *)data, size_bytes, (struct load_options){ 0 });
	return 0;
}
