/* The usual C++ thread pool: std::thread, a deque of closures and a condition_variable. */
#include "work.h"
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

WORK(scan)
WORK(resize)
WAIT(upload)

static std::mutex mutex;
static std::condition_variable changed;
static std::deque<std::function<void()>> jobs;
static bool is_closed;

static void work_until_closed()
{
	for (;;) {
		std::unique_lock lock(mutex);
		changed.wait(lock, [] { return is_closed || !jobs.empty(); });
		if (jobs.empty())
			return;
		auto job = std::move(jobs.front());
		jobs.pop_front();
		lock.unlock();
		job();
	}
}

int main()
{
	std::vector<std::jthread> workers;
	for (int n = setting("WORKERS", 2); n > 0; n--)
		workers.emplace_back(work_until_closed);
	for (int i = 0; i < 120; i++) {
		scan(1200 * size_of(i));
		std::lock_guard lock(mutex);
		jobs.emplace_back([i] {
			resize(1000 * size_of(3 * i));
			upload(5000 * size_of(7 * i));
		});
		changed.notify_one();
	}
	std::lock_guard lock(mutex);
	is_closed = true;
	changed.notify_all();
}
