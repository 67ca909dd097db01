// Marks where a function is: its entry and exits, its calls, and its loops with what they do to scalars.
#pragma once

#include "marks.hpp"

// Roughly the cycles that it takes once it has been optimised.
inline unsigned cost_of(const Marks &marks, const Instruction &instruction)
{
	if (isa<LoadInst, StoreInst>(instruction))
		return !marks.scalars.count(const_cast<Value *>(getLoadStorePointerOperand(&instruction)));
	if (auto *call = dyn_cast<CallBase>(&instruction))
		return isa<IntrinsicInst>(call) ? !call->getType()->isVoidTy() : effects_of(call) ? 40 : 4;
	if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv)
		return isa<Constant>(instruction.getOperand(1)) ? 3 : 10;
	return isa<BinaryOperator, CmpInst, SelectInst, SwitchInst>(instruction);
}

inline void count_work(Marks &marks)
{
	for (BasicBlock &block : marks.function) {
		unsigned cost = 0;
		for (Instruction &instruction : block)
			cost += cost_of(marks, instruction);
		IRBuilder<> builder(block.getTerminator());
		if (isa<ReturnInst>(block.getTerminator()) && block.getTerminatingMustTailCall())
			builder.SetInsertPoint(block.getTerminatingMustTailCall());
		if (cost)
			builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt32Ty(), marks.work),
							      builder.getInt32(cost)),
					    marks.work);
	}
}

inline bool counts_inner_loop(const Loop &loop, const std::map<const Loop *, LoopFacts> &facts, Value *scalar)
{
	return any_of(loop, [&](const Loop *inner) {
		return facts.at(inner).is_counter(scalar) || counts_inner_loop(*inner, facts, scalar);
	});
}

inline void describe_scalars(Marks &marks, const Loop &loop, const std::map<const Loop *, LoopFacts> &facts)
{
	const LoopFacts &own = facts.at(&loop);
	auto describe = [&](const DIVariable *variable, const ScalarUse &use, Type *type) {
		site_entry entry = marks.entry_at(SITE_SCALAR, loop.getStartLoc().get());
		entry.use = use.use;
		entry.op = use.op;
		entry.flags = type->isFloatingPointTy() ? SITE_IS_REAL : 0;
		// `reduction` and `linear` take no object, even one that only wraps a number or a pointer.
		if ((use.op || !use.step.empty()) && is_record(variable->getType()))
			entry.flags |= SITE_IS_DEEP;
		entry.line = use.write_line ?: entry.line;
		entry.other = use.read_line ?: entry.line;
		entry.loop = marks.loop_sites[&loop];
		entry.name = marks.table.text(variable->getName());
		entry.detail = marks.table.text(use.step);
		marks.table.add(entry);
	};
	for (const auto &[address, stores] : own.stores) {
		DbgDeclareInst *declaration = declaration_of(address);
		if (!marks.scalars.count(address)) {
			bool counts = false;
			for (StoreInst *store : stores)
				if (own.is_counter(address) && (!marks.ops.count(store) || own.is_tested(address))) {
					marks.counts[store] = &loop;
					counts = true;
				}
			if (counts && variable_of(address) && !(declaration && loop.contains(declaration)))
				describe(variable_of(address), own.use_of_counter(address), address->getType());
			continue;
		}
		if (!declaration || loop.contains(declaration))
			continue;
		auto *scalar = cast<AllocaInst>(address);
		ScalarUse use = own.use_of(scalar, marks.ops);
		if (use.use == SCALAR_PRIVATE && counts_inner_loop(loop, facts, scalar))
			use.use = SCALAR_INNER;
		describe(declaration->getVariable(), use, scalar->getAllocatedType());
	}
	for (Value *variable : own.lent_variables())
		describe(variable_of(variable), { SCALAR_LENT }, variable->getType());
}

// Whether all ways from the block end in a call like abort, and never meet the function's other code.
inline bool is_dead_end(const Marks &marks, BasicBlock *start)
{
	SmallSetVector<BasicBlock *, 8> reached;
	reached.insert(start);
	for (size_t i = 0; i < reached.size(); i++) {
		BasicBlock *block = reached[i];
		if (block->isLandingPad() || isa<UnreachableInst>(block->front()))
			continue;
		if (isa<ReturnInst>(block->getTerminator()) || !start->getUniquePredecessor() ||
		    !marks.dominators.dominates(start, block))
			return false;
		reached.insert(succ_begin(block), succ_end(block));
	}
	return true;
}

// A `break`, `return` or `goto`, for each loop that it leaves.
inline void describe_early_exit(Marks &marks, BasicBlock *from, BasicBlock *to)
{
	site_entry entry = marks.entry_at(SITE_SCALAR, from->getTerminator());
	entry.use = SCALAR_LEFT;
	entry.other = entry.line;
	for (const Loop *loop = marks.loops.getLoopFor(from); loop && !loop->contains(to);
	     loop = loop->getParentLoop()) {
		entry.loop = marks.loop_sites[loop];
		marks.table.add(entry);
	}
}

struct LoopExit {
	BasicBlock *from, *to;
	uint32_t site;
};

// Adds their sites, and changes no code.
inline std::vector<LoopExit> describe_loops(Marks &marks)
{
	std::map<const Loop *, LoopFacts> facts;
	auto all = marks.loops.getLoopsInPreorder();
	for (const Loop *loop : all) {
		facts.try_emplace(loop, *loop, marks.loops, marks.dominators, marks.scalars);
		site_entry entry = marks.entry_at(SITE_LOOP, loop->getStartLoc().get());
		entry.loop = marks.loop_sites.lookup(loop->getParentLoop());
		entry.detail = marks.table.text(std::to_string(loop->getStartLoc() ? loop->getStartLoc().getCol() : 0));
		marks.loop_sites[loop] = entry.loop = marks.table.add(entry);
		entry.kind = SITE_REPEAT;
		marks.table.add(entry);
	}
	for (const Loop *loop : all)
		describe_scalars(marks, *loop, facts);
	std::vector<LoopExit> exits;
	for (BasicBlock &block : marks.function) {
		const Loop *inner = marks.loops.getLoopFor(&block);
		for (BasicBlock *next : SmallSetVector<BasicBlock *, 4>(succ_begin(&block), succ_end(&block))) {
			if (!inner || inner->contains(next) || !isa<BranchInst, SwitchInst>(block.getTerminator()))
				continue;
			const Loop *outer = inner;
			while (outer->getParentLoop() && !outer->getParentLoop()->contains(next))
				outer = outer->getParentLoop();
			site_entry entry = marks.entry_at(SITE_EXIT, block.getTerminator());
			entry.loop = marks.loop_sites[outer];
			entry.flags = facts.at(inner).exit_flags(&block);
			exits.push_back({ &block, next, marks.table.add(entry) });
			if (!entry.flags && !is_dead_end(marks, next))
				describe_early_exit(marks, &block, next);
		}
	}
	return exits;
}

inline void mark_loops(Marks &marks, const std::vector<LoopExit> &exits)
{
	for (const LoopExit &exit : exits) {
		BasicBlock *between =
			SplitBlockPredecessors(exit.to, { exit.from }, "", &marks.dominators, &marks.loops);
		if (!between)
			continue;
		IRBuilder<> builder(between->getTerminator());
		marks.table.report(builder, HOOK_EVENT, exit.site, nullptr, marks.take_work(builder));
	}
	for (const Loop *loop : marks.loops.getLoopsInPreorder()) {
		BasicBlock *header = loop->getHeader();
		IRBuilder<> builder(&header->front());
		PHINode *site = builder.CreatePHI(builder.getInt32Ty(), 2);
		for (BasicBlock *from : predecessors(header))
			site->addIncoming(builder.getInt32(marks.loop_sites[loop] - 1 + loop->contains(from)), from);
		builder.SetInsertPoint(&*header->getFirstInsertionPt());
		SiteTable::set_role(marks.table.report(builder, HOOK_EVENT, site, nullptr, marks.take_work(builder)),
				    SWEEP_REPEAT);
	}
}

inline void mark_resumption(Marks &marks, Instruction *at, Instruction *before)
{
	site_entry entry = marks.entry_at(SITE_RESUME, at);
	entry.loop = marks.loop_site(at->getParent());
	IRBuilder<> builder(before);
	marks.table.report(builder, HOOK_RESUME, marks.table.add(entry), marks.frame, nullptr);
}

// What a call and the entry that it leads to both report: the function's address. Taking that would keep a copy of a
// static function that is inlined everywhere, so one that is only called by name has a number.
inline Value *identity_of(const Marks &marks, Value *callee)
{
	auto *function = dyn_cast<Function>(callee->stripPointerCasts());
	return function && marks.named_only.count(function)
		       ? ConstantInt::get(Type::getInt64Ty(callee->getContext()), 1)
		       : callee;
}

inline void mark_call(Marks &marks, CallBase *call)
{
	const char *effects = effects_of(call);
	Function *callee = callee_of(call);
	// A function that takes another gets a place in the tree even so.
	bool calls_back = callee && (callee->getName() == "qsort" || callee->getName() == "bsearch");
	if (effects && !StringRef(effects).ends_with("!") && !calls_back)
		return;
	site_entry entry = marks.entry_at(SITE_CALL, call);
	entry.name = marks.table.text(callee ? readable_name(callee->getName()) : call->isInlineAsm() ? "asm" : "");
	entry.flags = effects && calls_back ? SITE_IS_HARMLESS : 0;
	uint32_t site = marks.call_sites[call] = marks.table.add(entry);
	if (!effects)
		forget_promises(*call);
	bool is_own = callee && !callee->isDeclarationForLinker() && callee->hasLocalLinkage();
	bool has_address = !call->isInlineAsm() && !(callee && callee->isIntrinsic());
	IRBuilder<> builder(call);
	marks.table.report(builder, HOOK_EVENT, site,
			   has_address ? identity_of(marks, call->getCalledOperand()) : nullptr,
			   marks.take_work(builder));
	if (is_own || call->doesNotReturn() || call->isMustTailCall() || isa<CallBrInst>(call))
		return;
	if (call->hasFnAttr(Attribute::ReturnsTwice)) {
		mark_resumption(marks, call, marks.after(call));
	} else if (!callee || callee->isDeclaration()) {
		builder.SetInsertPoint(marks.after(call));
		marks.table.report(builder, HOOK_STAMP, site, nullptr, nullptr);
	}
}

inline void mark_control(Marks &marks, Instruction *instruction)
{
	if (auto *call = dyn_cast<CallBase>(instruction))
		mark_call(marks, call);
	else if (isa<LandingPadInst>(instruction))
		mark_resumption(marks, instruction, instruction->getNextNode());
	if (!isa<ReturnInst, ResumeInst>(instruction))
		return;
	IRBuilder<> builder(instruction->getParent()->getTerminatingMustTailCall() ?: instruction);
	marks.table.report(builder, HOOK_EVENT, marks.table.add(marks.entry_at(SITE_LEAVE, instruction)), marks.frame,
			   marks.take_work(builder));
}
