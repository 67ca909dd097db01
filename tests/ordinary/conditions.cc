// The C++ library's conditions, futures and shared locks, in which a thread sanitizer must find no race.
#include "common.h"
#include <condition_variable>
#include <future>
#include <shared_mutex>

int main() {
    std::mutex lock;
    std::shared_mutex table;
    std::condition_variable changed;
    int turn = 0, entries = 0;
    auto play = [&](int side) {
        for (int i = 0; i < 300; i++) {
            { std::unique_lock<std::shared_mutex> writing(table); entries++; }
            std::unique_lock<std::mutex> guard(lock);
            changed.wait(guard, [&] { return turn % 2 == side; });
            turn++;
            changed.notify_all();
        }
        return side;
    };
    auto other = std::async(std::launch::async, play, 1);
    CHECK(play(0) == 0 && other.get() == 1 && turn == 600 && entries == 600);
    hot();
    ok();
}
