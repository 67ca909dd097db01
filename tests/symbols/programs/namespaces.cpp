#include "probe.h"

#include <array>
#include <mutex>

namespace store
{
struct Base {
	long count;
	std::array<std::mutex, 4> locks;
};
struct Table : Base {
	template <typename Probe> __attribute__((always_inline)) int find(Probe *probe) const;
} table;

__attribute__((noinline)) static const void *return_address()
{
	asm volatile("" ::: "memory");
	return __builtin_return_address(0);
}

template <typename Probe> inline int Table::find(Probe *probe) const
{
	probe->in_hidden = return_address();
	return 0;
}

namespace
{
__attribute__((always_inline)) inline void look(probe *probe)
{
	table.find(probe);
}
} // namespace

__attribute__((noinline)) void search(probe *probe)
{
	look(probe);
}
} // namespace store

extern "C" void exported(probe *probe)
{
	store::search(probe);
	probe->variable = &store::table.locks[2];
}

// The virtual base lies last, though DWARF lists it first.
struct Shared {
	long first, second;
};
struct Diamond : virtual Shared {
	long own;
} diamond;
