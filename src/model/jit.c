#include "model/jit.h"

void jit_deinit(struct jit *jit)
{
	vec_deinit(&jit->compilations);
	vec_deinit(&jit->kept_calls);
	vec_deinit(&jit->deoptimisations);
	vec_deinit(&jit->eliminations);
	vec_deinit(&jit->barriers);
	vec_deinit(&jit->samples);
	vec_deinit(&jit->heap_samples);
	vec_deinit(&jit->uncounted);
}
