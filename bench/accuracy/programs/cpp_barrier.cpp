/* std::latch starts the solvers and std::barrier keeps them in step; its completion function is serial. */
#include "work.h"
#include <barrier>
#include <latch>
#include <thread>

WORK(read_mesh)
WORK(dense_half)
WORK(sparse_half)
WORK(reduce)

int main()
{
	std::latch mesh_ready(1);
	std::barrier step_done(2, []() noexcept { reduce(1000); });
	auto solve = [&](bool is_dense) {
		mesh_ready.wait();
		for (int step = 0; step < 60; step++) {
			if (is_dense)
				dense_half(4500 * size_of(step));
			else
				sparse_half(3500 * size_of(7 * step));
			step_done.arrive_and_wait();
		}
	};
	std::jthread dense(solve, true), sparse(solve, false);
	read_mesh(50000);
	mesh_ready.count_down();
}
