// The inside of a binary block, which changes to a whole file cannot reach past the checksum.
#include "format/traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct outcome outcome = read_payload(data, size_bytes);
	require_round_trips(&outcome);
	outcome_deinit(&outcome);
	return 0;
}
