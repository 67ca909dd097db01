// The recorder's reading of the memory that it shares with the program.
#include "runtime/hostile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	hostile_run(bytes, size_bytes);
	return 0;
}
