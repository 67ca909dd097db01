/* std::async and futures. One result is waited for, and the other is always ready when it is wanted. */
#include "work.h"
#include <future>

WORK(price)
WAIT(ask_stock)
WORK(lay_out)
WORK(merge)

int main()
{
	for (int page = 0; page < 25; page++) {
		auto prices = std::async(std::launch::async, price, 12000);
		auto stock = std::async(std::launch::async, ask_stock, 8500);
		lay_out(6000);
		prices.get();
		stock.get();
		merge(3500);
	}
}
