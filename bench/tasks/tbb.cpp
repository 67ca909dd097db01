// The same as openmp.c, for oneTBB. THREADS=N in the environment sets the number of threads.
#include "../accuracy/programs/work.h"

#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_reduce.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

WORK(prepare)
WORK(piece)
WORK(merge)

static double unit_us, work_us, span_us;

static void add(double work, double span)
{
	work_us += work * unit_us;
	span_us += span * unit_us;
}

static void prepare_alone(double units)
{
	add(units, units);
	int ways = setting("WAYS", 1);
	if (ways == 1)
		return prepare(units * unit_us);
	tbb::parallel_for(0, ways, [&](int) { prepare(units * unit_us / ways); });
}

static void descend(int depth)
{
	if (!depth)
		return piece(4 * unit_us);
	tbb::task_group group;
	group.run([=] { descend(depth - 1); });
	group.run([=] { descend(depth - 1); });
	group.wait();
	merge(2 * unit_us);
}

static void tree()
{
	prepare_alone(100);
	descend(6);
	add(64 * 4 + 63 * 2, 4 + 6 * 2);
}

static void loops()
{
	for (int step = 0; step < 10; step++) {
		prepare_alone(10);
		tbb::parallel_for(0, 200, [](int) { piece(unit_us / 10); });
		int sum = tbb::parallel_reduce(
			tbb::blocked_range<int>(0, 20), 0,
			[](const tbb::blocked_range<int> &range, int before) {
				merge(unit_us * range.size());
				return before + (int)range.size();
			},
			std::plus<int>());
		add(20 + sum, 0.1 + 1);
	}
}

static void nested()
{
	for (int step = 0; step < 4; step++) {
		prepare_alone(25);
		tbb::parallel_for(0, 16, [](int) {
			tbb::parallel_invoke([] { piece(4 * unit_us); }, [] { piece(unit_us); });
			merge(unit_us);
		});
		add(16 * 6, 5);
	}
}

static void throwing()
{
	try {
		tbb::parallel_for(0, 100, [](int i) {
			if (i == 50)
				throw std::runtime_error("planted");
		});
	} catch (const std::runtime_error &) {
		tree();
	}
}

static void many()
{
	tbb::task_group group;
	for (int i = 0; i < 250000; i++)
		group.run([] { piece(unit_us / 100); });
	group.wait();
	add(2500, 0.01);
}

static void split(int depth)
{
	piece(unit_us / 100);
	if (!depth)
		return;
	tbb::task_group group;
	for (int i = 0; i < 2; i++)
		group.run([=] { split(depth - 1); });
	group.wait();
}

static void many_nested()
{
	split(17);
	add(2621.43, 0.18);
}

int main(int count, char **words)
{
	const std::map<std::string, void (*)()> shapes = {
		{ "tree", tree }, { "loops", loops }, { "nested", nested }, { "throwing", throwing }, { "many", many },
		{ "many-nested", many_nested }
	};
	unit_us = 1000 * (count > 2 ? std::stod(words[2]) : 1);
	int threads = setting("THREADS", tbb::info::default_concurrency());
	tbb::global_control control(tbb::global_control::max_allowed_parallelism, threads);
	tbb::task_arena(threads).execute(shapes.at(words[1]));
	std::printf("%.0f %.0f\n", work_us, span_us);
}
