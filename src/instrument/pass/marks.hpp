// What the parts of the pass share while they mark one function.
#pragma once

#include "loops.hpp"
#include "prepare.hpp"
#include "table.hpp"

struct Marks {
	Function &function;
	SiteTable &table;
	const SmallPtrSetImpl<Function *> &named_only; // The file's static functions whose address is never taken.
	const DataLayout &layout;
	DominatorTree dominators;
	LoopInfo loops;
	SmallVector<AllocaInst *> scalar_list;
	Scalars scalars;
	uint32_t function_name;

	DenseMap<Instruction *, site_op> ops;         // The loads and stores of updates.
	DenseMap<Instruction *, Update> updates;      // By their stores.
	DenseMap<Instruction *, const Loop *> counts; // The stores that step a counter in memory.
	SmallPtrSet<Instruction *, 32> repeated;      // Loads that need no event.
	DenseMap<const Loop *, uint32_t> loop_sites;
	DenseMap<Instruction *, uint32_t> call_sites;
	AllocaInst *frame = nullptr; // Its address stands for the activation.
	AllocaInst *work = nullptr;  // Operations since the last event that reported them.

	Marks(Function &subject, SiteTable &sites, const SmallPtrSetImpl<Function *> &direct)
	    : function(subject), table(sites), named_only(direct), layout(subject.getParent()->getDataLayout()),
	      dominators(subject), loops(dominators), scalar_list(scalars_of(subject)),
	      scalars(scalar_list.begin(), scalar_list.end()),
	      function_name(sites.text(readable_name(subject.getName())))
	{
	}

	site_entry entry_at(site_kind kind, const DILocation *location)
	{
		const DISubprogram *source = function.getSubprogram();
		site_entry entry = {};
		entry.kind = kind;
		entry.function = function_name;
		entry.line = location && location->getLine() ? location->getLine() : source->getLine();
		uint32_t &file = files[location ? location->getFile() : source->getFile()];
		if (!file)
			file = table.text(path_of(location ? location->getFile() : source->getFile()));
		entry.file = file;
		return entry;
	}

	site_entry entry_at(site_kind kind, const Instruction *instruction)
	{
		return entry_at(kind, own_location(instruction));
	}

	uint32_t loop_site(BasicBlock *block) const
	{
		return loop_sites.lookup(loops.getLoopFor(block));
	}

	Value *take_work(IRBuilder<> &builder) const
	{
		Value *done = builder.CreateLoad(builder.getInt32Ty(), work);
		builder.CreateStore(builder.getInt32(0), work);
		return done;
	}

	// Where code goes that must run just after the instruction, if that returns.
	Instruction *after(Instruction *instruction)
	{
		auto *invocation = dyn_cast<InvokeInst>(instruction);
		if (!invocation)
			return instruction->getNextNode();
		if (!invocation->getNormalDest()->getSinglePredecessor())
			SplitEdge(invocation->getParent(), invocation->getNormalDest(), &dominators, &loops);
		return &*invocation->getNormalDest()->getFirstInsertionPt();
	}

      private:
	DenseMap<const DIFile *, uint32_t> files;
};
