/* A ring of two slots whose ends are atomics, waited on with atomic::wait. Both sides block at times. */
#include "work.h"
#include <atomic>
#include <thread>

WORK(capture)
WORK(encode)

constexpr int frames = 110;

static std::atomic<int> captured, encoded;

static void await_count(std::atomic<int> &count, int least)
{
	for (int seen; (seen = count.load()) < least;)
		count.wait(seen);
}

int main()
{
	std::jthread encoder([] {
		for (int i = 0; i < frames; i++) {
			await_count(captured, i + 1);
			encode(3200 * size_of(7 * i));
			encoded++;
			encoded.notify_one();
		}
	});
	for (int i = 0; i < frames; i++) {
		await_count(encoded, i - 1);
		capture(2600 * size_of(i));
		captured++;
		captured.notify_one();
	}
}
