// Gives an inner loop whose events are all known in advance a twin without hooks. The program offers the runtime a plan
// of those events, and runs the twin if that is accepted. This comes late, when the optimiser has taken invariants out
// of the loop and has yet to make vectors.
#pragma once

#include "library.hpp"
#include "table.hpp"

class Sweeper
{
      public:
	// The loop keeps its blocks, but no analysis of the function holds if this returns true.
	static bool try_loop(Loop &loop, FunctionAnalysisManager &analyses)
	{
		Sweeper sweeper(loop, analyses);
		if (!sweeper.find_hooks())
			return false;
		simplifyLoop(&loop, &sweeper.dominators, &sweeper.loops, &sweeper.evolution, nullptr, nullptr, false);
		formLCSSA(loop, sweeper.dominators, &sweeper.loops, &sweeper.evolution);
		if (sweeper.find_steps())
			sweeper.add_twin();
		return true;
	}

      private:
	struct Step {
		CallInst *hook;
		sweep_role role;
		const SCEV *start = nullptr, *stride = nullptr;
	};

	Loop &loop;
	Function &function;
	DominatorTree &dominators;
	LoopInfo &loops;
	ScalarEvolution &evolution;
	SmallVector<Step> steps;
	const SCEV *repeats = nullptr; // One less than the iterations.

	Sweeper(Loop &subject, FunctionAnalysisManager &analyses)
	    : loop(subject), function(*subject.getHeader()->getParent()),
	      dominators(analyses.getResult<DominatorTreeAnalysis>(function)),
	      loops(analyses.getResult<LoopAnalysis>(function)),
	      evolution(analyses.getResult<ScalarEvolutionAnalysis>(function))
	{
	}

	// Each must run once in every iteration.
	bool find_hooks()
	{
		BasicBlock *latch = loop.getLoopLatch();
		if (!latch || loop.getExitingBlock() != latch || !loop.getExitBlock() || !loop.isSafeToClone())
			return false;
		for (BasicBlock *block : loop.blocks())
			for (Instruction &instruction : *block) {
				auto *call = dyn_cast<CallInst>(&instruction);
				sweep_role role = call ? SiteTable::role_of(call) : SWEEP_NONE;
				if (role && dominators.dominates(block, latch))
					steps.push_back({ call, role });
				else if (isa<CallBase>(instruction) && !(call && is_pure(call)))
					return false;
			}
		sort(steps, [&](const Step &a, const Step &b) { return dominators.dominates(a.hook, b.hook); });
		return steps.size() <= SWEEP_MOST_STEPS &&
		       count_if(steps, [](const Step &step) { return step.role == SWEEP_REPEAT; }) == 1;
	}

	bool is_known(const SCEV *value)
	{
		return !isa<SCEVCouldNotCompute>(value) && evolution.isLoopInvariant(value, &loop) &&
		       can_expand_at(value, loop.getLoopPreheader()->getTerminator(), evolution);
	}

	bool find_steps()
	{
		if (!loop.isLoopSimplifyForm() || !loop.isInnermost())
			return false;
		for (Step &step : steps) {
			step.start = evolution.getSCEV(step.hook->getArgOperand(0));
			step.stride = evolution.getZero(step.start->getType());
			if (auto *moving = dyn_cast<SCEVAddRecExpr>(step.start); moving && moving->getLoop() == &loop) {
				step.start = moving->getStart();
				step.stride = moving->getStepRecurrence(evolution);
			}
			if (!is_known(step.start) || !is_known(step.stride) ||
			    !is_known(evolution.getSCEV(step.hook->getArgOperand(1))) ||
			    !isa<ConstantInt>(step.hook->getArgOperand(2)))
				return false;
		}
		repeats = evolution.getBackedgeTakenCount(&loop);
		unsigned most = evolution.getSmallConstantMaxTripCount(&loop);
		return is_known(repeats) && (!most || most >= SWEEP_LEAST_ITERATIONS);
	}

	// An array of struct sweep_step, as words.
	Value *write_plan(IRBuilder<> &builder, SCEVExpander &expander)
	{
		SmallVector<Value *> words;
		auto expand = [&](const SCEV *value) {
			return SiteTable::as_word(builder,
						  expander.expandCodeFor(value, nullptr, &*builder.GetInsertPoint()));
		};
		for (const Step &step : steps)
			words.append({ expand(step.start), expand(step.stride),
				       expand(evolution.getSCEV(step.hook->getArgOperand(1))),
				       step.hook->getArgOperand(2), builder.getInt64(step.role) });
		static_assert(sizeof(sweep_step) == 5 * sizeof(uint64_t));
		Value *plan = IRBuilder<>(&function.getEntryBlock().front())
				      .CreateAlloca(builder.getInt64Ty(), builder.getInt32(words.size()));
		for (size_t i = 0; i < words.size(); i++)
			builder.CreateStore(words[i], builder.CreateConstGEP1_64(builder.getInt64Ty(), plan, i));
		return plan;
	}

	// Returns the block that leads into it.
	BasicBlock *copy_without_hooks(BasicBlock *preheader, BasicBlock *before)
	{
		ValueToValueMapTy copies;
		SmallVector<BasicBlock *> blocks;
		cloneLoopWithPreheader(preheader, before, &loop, copies, "", &loops, &dominators, blocks);
		remapInstructionsInBlocks(blocks, copies);
		for (PHINode &result : loop.getExitBlock()->phis()) {
			Value *value = result.getIncomingValue(0);
			result.addIncoming(copies.count(value) ? &*copies[value] : value,
					   cast<BasicBlock>(copies[loop.getLoopLatch()]));
		}
		for (const Step &step : steps)
			cast<Instruction>(copies[step.hook])->eraseFromParent();
		return blocks.front();
	}

	void add_twin()
	{
		BasicBlock *test = loop.getLoopPreheader();
		BasicBlock *offer = SplitBlock(test, test->getTerminator(), &dominators, &loops);
		BasicBlock *traced = SplitBlock(offer, offer->getTerminator(), &dominators, &loops);
		SCEVExpander expander(evolution, function.getParent()->getDataLayout(), "");
		IRBuilder<> builder(test->getTerminator());
		Value *iterations = builder.CreateAdd(
			SiteTable::as_word(builder, expander.expandCodeFor(repeats, nullptr, test->getTerminator())),
			builder.getInt64(1));
		Value *is_long = builder.CreateICmpUGE(iterations, builder.getInt64(SWEEP_LEAST_ITERATIONS));
		builder.SetInsertPoint(offer->getTerminator());
		Value *is_accepted = SiteTable::offer(builder, write_plan(builder, expander), steps.size(), iterations);
		BasicBlock *twin = copy_without_hooks(traced, offer);
		ReplaceInstWithInst(test->getTerminator(), BranchInst::Create(offer, traced, is_long));
		ReplaceInstWithInst(offer->getTerminator(), BranchInst::Create(twin, traced, is_accepted));
	}
};

struct SweepPass : PassInfoMixin<SweepPass> {
	static PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses)
	{
		if (!SiteTable::hooks_of(*function.getParent()) || function.hasFnAttribute("taut-swept"))
			return PreservedAnalyses::all();
		function.addFnAttr("taut-swept");
		SmallVector<BasicBlock *> headers;
		for (Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
			if (loop->isInnermost())
				headers.push_back(loop->getHeader());
		for (BasicBlock *header : headers)
			if (Sweeper::try_loop(*analyses.getResult<LoopAnalysis>(function).getLoopFor(header), analyses))
				analyses.invalidate(function, PreservedAnalyses::none());
		return PreservedAnalyses::none();
	}
};
