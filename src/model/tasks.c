#include "model/tasks.h"

void tasks_init(struct tasks *tasks)
{
	*tasks = (struct tasks){ 0 };
	vec_extend(&tasks->teams, 1);
	vec_extend(&tasks->sites, 1);
	vec_extend(&tasks->items, 1);
	vec_extend(&tasks->strands, 1);
	vec_extend(&tasks->loops, 1);
	vec_extend(&tasks->regions, 1);
}

void tasks_deinit(struct tasks *tasks)
{
	vec_deinit(&tasks->teams);
	vec_deinit(&tasks->sites);
	vec_deinit(&tasks->items);
	vec_deinit(&tasks->strands);
	vec_deinit(&tasks->loops);
	vec_deinit(&tasks->regions);
	vec_deinit(&tasks->needs);
	vec_deinit(&tasks->shares);
}
