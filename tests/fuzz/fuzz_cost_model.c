#include "load/cost_model.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	if (!file)
		return 0;
	struct prices prices;
	error_destroy(cost_model_read(file, "input", &prices));
	fclose(file);
	return 0;
}
