// A whole file: the text form, and the header and framing of the binary form.
#include "format/traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct outcome outcome = read_bytes(data, size_bytes);
	require_round_trips(&outcome);
	outcome_deinit(&outcome);
	return 0;
}
