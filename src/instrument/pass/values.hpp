// Describes how values pass between a function's calls and loops without going through memory, which tracing would
// miss: `n = count(text); print(n)`. The scalars must have become values.
#pragma once

#include "marks.hpp"

class ValueFlows
{
      public:
	// `sinks` are the function's own instructions, without the marks.
	static void describe(Marks &marks, ArrayRef<WeakVH> sinks)
	{
		ValueFlows flows(marks);
		for (Value *value : sinks) {
			auto *sink = cast_or_null<Instruction>(value);
			if (sink && (marks.call_sites.count(sink) || sink->mayWriteToMemory() || sink->isTerminator()))
				flows.trace(sink);
		}
	}

      private:
	Marks &marks;
	DenseSet<std::pair<uint32_t, Value *>> seen;
	DenseSet<std::pair<uint32_t, uint32_t>> described;

	explicit ValueFlows(Marks &subject) : marks(subject)
	{
	}

	void trace(Instruction *sink)
	{
		uint32_t to = marks.call_sites.lookup(sink) ?: marks.loop_site(sink->getParent());
		SmallVector<Value *> pending(sink->operands());
		while (!pending.empty()) {
			auto *source = dyn_cast<Instruction>(pending.pop_back_val());
			if (!source || isa<AllocaInst>(source) || !seen.insert({ to, source }).second)
				continue;
			const Loop *loop = marks.loops.getLoopFor(source->getParent());
			bool is_call = marks.call_sites.count(source);
			if (is_call || (loop && !loop->contains(sink)) || isa<LoadInst>(source))
				add(is_call ? marks.call_sites[source] : marks.loop_sites.lookup(loop), to, source);
			if (!is_call)
				pending.append(source->op_begin(), source->op_end());
		}
	}

	void add(uint32_t from, uint32_t to, Instruction *source)
	{
		if (from == to || !described.insert({ from, to }).second)
			return;
		site_entry entry = marks.entry_at(SITE_VALUE, source);
		entry.other = from;
		entry.loop = to;
		SmallVector<DbgValueInst *> names;
		findDbgValues(names, source);
		for (DbgValueInst *name : names)
			if (!name->getDebugLoc().getInlinedAt())
				entry.name = marks.table.text(name->getVariable()->getName());
		marks.table.add(entry);
	}
};
