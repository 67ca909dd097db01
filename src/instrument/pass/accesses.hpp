// Marks what a function does to memory: loads, stores, atomics, library calls, and the lives of its variables.
#pragma once

#include "marks.hpp"

inline site_entry access_entry(Marks &marks, site_kind kind, Instruction *at, Value *address, Type *type = nullptr)
{
	site_entry entry = marks.entry_at(kind, at);
	Designation target = designate(address, marks.layout);
	if (type)
		target.narrow_to(type, address, marks.layout);
	entry.name = marks.table.text(target.name);
	entry.detail = marks.table.text(target.field);
	entry.flags = (target.is_indirect ? SITE_IS_INDIRECT : 0) | (target.is_deep ? SITE_IS_DEEP : 0);
	if (is_per_thread(address))
		entry.use = SCALAR_PER_THREAD;
	else if (target.is_reference && !target.is_indexed)
		entry.use = SCALAR_REFERENCE;
	return entry;
}

inline bool is_traced(const Marks &marks, Value *address)
{
	auto *global = dyn_cast<GlobalVariable>(getUnderlyingObject(address));
	return !marks.scalars.count(address) && !isa<ConstantPointerNull>(address) &&
	       !(global && global->isConstant()) && !address->getType()->getPointerAddressSpace();
}

inline void mark_access(Marks &marks, site_kind kind, Instruction *at, Value *address, Type *type, site_op op)
{
	if (!is_traced(marks, address))
		return;
	site_entry entry = access_entry(marks, kind, at, address, type);
	entry.op = op;
	if (op && designate(address, marks.layout).is_wrapped)
		entry.flags |= SITE_IS_DEEP;
	entry.flags |= (at->isAtomic() ? SITE_IS_ATOMIC : 0) | (type->isFloatingPointTy() ? SITE_IS_REAL : 0);
	if (const Loop *loop = marks.counts.lookup(at)) {
		entry.op = OP_STEP;
		entry.loop = marks.loop_sites[loop];
	}
	uint32_t site = marks.table.add(entry);
	IRBuilder<> builder(at);
	if (at->isAtomic())
		marks.table.report(builder, HOOK_STAMP, site, nullptr, nullptr);
	CallInst *hook = marks.table.report(builder, HOOK_EVENT, site, address,
					    builder.getInt64(marks.layout.getTypeStoreSize(type)));
	// The read that stands for a conditional update has no role.
	if (!at->isVolatile() && !(kind == SITE_READ && op))
		SiteTable::set_role(hook, kind == SITE_READ ? SWEEP_READ : SWEEP_WRITE);
}

// An update is one event. One whose store is conditional is a read and a write that both have the `op`.
inline void mark_store(Marks &marks, StoreInst *store)
{
	Update update = marks.updates.lookup(store);
	Type *type = store->getValueOperand()->getType();
	if (update.is_conditional)
		mark_access(marks, SITE_READ, update.loads[0], update.loads[0]->getPointerOperand(), type, update.op);
	mark_access(marks, update.op && !update.is_conditional ? SITE_UPDATE : SITE_WRITE, store,
		    store->getPointerOperand(), type, update.op);
}

inline site_op atomic_op(AtomicRMWInst *atomic)
{
	if (!all_of(atomic->users(), [](User *user) { return isa<BinaryOperator>(user) && user->use_empty(); }))
		return OP_NONE;
	return StringSwitch<site_op>(AtomicRMWInst::getOperationName(atomic->getOperation()))
		.Cases("add", "sub", "fadd", "fsub", OP_ADD)
		.Case("and", OP_AND)
		.Case("or", OP_OR)
		.Case("xor", OP_XOR)
		.Cases("min", "umin", OP_MIN)
		.Cases("max", "umax", OP_MAX)
		.Default(OP_NONE);
}

// A word of library_effects(). A program may declare such a function in its own way, and then has no such operand.
inline void mark_effect(Marks &marks, CallBase *call, StringRef word, Instruction *before)
{
	auto operand = [&](char which) -> Value * {
		if (which == '=')
			return call->getType()->isVoidTy() ? nullptr : call;
		unsigned index = which == '*' ? 0 : which - '0';
		return index < call->arg_size() ? call->getArgOperand(index) : nullptr;
	};
	Value *address = operand(word[1]);
	if (!address || !address->getType()->isPointerTy() || !is_traced(marks, address))
		return;
	IRBuilder<> builder(before);
	builder.SetCurrentDebugLocation(call->getDebugLoc());
	Value *size = builder.getInt64(word[2] == 'p'   ? 8
				       : word[2] == 'i' ? 4
				       : word[2] != '-' ? 1
				       : word[0] == 'f' ? 0
							: -1);
	for (char which : word.drop_front(2))
		if (Value *factor = operand(which); factor && factor->getType()->isIntegerTy())
			size = builder.CreateMul(size, SiteTable::as_word(builder, factor));
	site_kind kind = StringSwitch<site_kind>(word.take_front().lower())
				 .Case("r", SITE_READ)
				 .Case("w", SITE_WRITE)
				 .Case("a", SITE_ALLOCATE)
				 .Default(SITE_FREE);
	site_entry entry = access_entry(marks, kind, call, address);
	if (kind == SITE_ALLOCATE) {
		// Its name is that of the pointer which first holds it.
		Value *result = call->hasOneUse() && isa<BitCastInst>(call->user_back()) ? call->user_back() : call;
		for (User *user : result->users())
			if (auto *store = dyn_cast<StoreInst>(user); store && store->getValueOperand() == result)
				entry = access_entry(marks, kind, call, store->getPointerOperand());
		entry.detail = marks.table.text(readable_name(callee_of(call)->getName()));
	}
	if (word[1] == '*')
		address = builder.CreateLoad(
			builder.getInt8Ty()->getPointerTo(),
			builder.CreateBitCast(address, builder.getInt8Ty()->getPointerTo()->getPointerTo()));
	marks.table.report(builder, isupper(word[0]) ? HOOK_STRING : HOOK_EVENT, marks.table.add(entry), address, size);
}

inline void mark_call_effects(Marks &marks, CallBase *call)
{
	SmallVector<StringRef> words;
	StringRef(effects_of(call) ?: "").split(words, ' ', -1, false);
	Instruction *next = words.empty() || isa<CallBrInst>(call) || call->isMustTailCall() ? call : marks.after(call);
	for (StringRef word : words)
		if (bool is_early = StringRef("rRf").contains(word[0]); word != "!" && (is_early || next != call))
			mark_effect(marks, call, word, is_early ? call : next);
	Function *callee = callee_of(call);
	bool prints = callee && !words.empty() && callee->getName().ends_with("printf");
	for (unsigned i = 0; i < call->arg_size(); i++) {
		Value *argument = call->getArgOperand(i);
		if (call->isByValArgument(i))
			mark_access(marks, SITE_READ, call, argument, call->getParamByValType(i), OP_NONE);
		else if (prints && i >= callee->arg_size() && i <= 9 && argument->getType()->isPointerTy() &&
			 prints_string(call, callee->arg_size() - 1, i - callee->arg_size()))
			mark_effect(marks, call, std::string{ 'R', char('0' + i), '-' }, call);
	}
}

// What goes through a pointer to a thread's own variable looks ordinary, so taking that pointer counts as a read.
inline void mark_thread_addresses(Marks &marks, Instruction *user)
{
	if (!isa<CallBase, StoreInst, ReturnInst, SelectInst>(user) || isa<IntrinsicInst>(user) ||
	    (isa<ReturnInst>(user) && user->getParent()->getTerminatingMustTailCall()))
		return;
	for (Value *operand : make_range(user->op_begin(), user->op_end() - isa<StoreInst>(user)))
		if (operand->getType()->isPointerTy() && is_per_thread(operand))
			mark_access(marks, SITE_READ, user, operand, Type::getInt8Ty(user->getContext()), OP_NONE);
}

inline void mark_memory(Marks &marks, Instruction *instruction)
{
	mark_thread_addresses(marks, instruction);
	if (auto *load = dyn_cast<LoadInst>(instruction); load && !marks.ops.count(load) && !marks.repeated.count(load))
		mark_access(marks, SITE_READ, load, load->getPointerOperand(), load->getType(), OP_NONE);
	else if (auto *store = dyn_cast<StoreInst>(instruction))
		mark_store(marks, store);
	else if (auto *atomic = dyn_cast<AtomicRMWInst>(instruction))
		mark_access(marks, SITE_UPDATE, atomic, atomic->getPointerOperand(), atomic->getType(),
			    atomic_op(atomic));
	else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(instruction))
		mark_access(marks, SITE_UPDATE, swap, swap->getPointerOperand(), swap->getNewValOperand()->getType(),
			    OP_NONE);
	else if (auto *call = dyn_cast<CallBase>(instruction))
		mark_call_effects(marks, call);
}

// An optimised build marks the lives of variables, and lets those that never meet share their memory.
inline Instruction *marked_birth_of(Value *storage)
{
	for (User *user : storage->users()) {
		auto *marker = dyn_cast<IntrinsicInst>(user);
		if (marker && marker->getIntrinsicID() == Intrinsic::lifetime_start)
			return marker->getNextNode();
		if (Instruction *birth = isa<BitCastInst>(user) ? marked_birth_of(user) : nullptr)
			return birth;
	}
	return nullptr;
}

// Otherwise a variable's life begins where it is declared, and a temporary's in the last block that precedes all its
// uses.
inline Instruction *birth_of(Marks &marks, AllocaInst *storage, Instruction *start)
{
	if (!storage->isStaticAlloca())
		return storage->getNextNode();
	if (Instruction *birth = marked_birth_of(storage))
		return birth;
	DbgDeclareInst *declaration = declaration_of(storage);
	if (declaration)
		return marks.loops.getLoopFor(declaration->getParent()) ? declaration : start;
	BasicBlock *common = nullptr;
	for (User *user : storage->users()) {
		BasicBlock *block = cast<Instruction>(user)->getParent();
		common = common ? marks.dominators.findNearestCommonDominator(common, block) : block;
	}
	return !common ? nullptr : common->isEntryBlock() ? start : &*common->getFirstInsertionPt();
}

inline void mark_life(Marks &marks, Value *storage, Type *type, Value *count, Instruction *birth)
{
	if (!birth)
		return;
	DbgDeclareInst *declaration = declaration_of(storage);
	IRBuilder<> builder(birth);
	Value *size = builder.getInt64(marks.layout.getTypeAllocSize(type));
	uint32_t site = marks.table.add(access_entry(marks, SITE_LOCAL, declaration ?: birth, storage));
	marks.table.report(builder, HOOK_EVENT, site, storage,
			   count ? builder.CreateMul(size, SiteTable::as_word(builder, count)) : size);
}
