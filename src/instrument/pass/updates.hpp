// Finds the stores that only combine a place's old value with something else, in a way that order cannot change:
// `sum += a[i]` and `if (x > most) most = x`, but not `h = h * 31 + a[i]`.
#pragma once

#include "library.hpp"

using Scalars = SmallPtrSet<Value *, 32>; // The allocas whose address goes nowhere.

struct Update {
	site_op op = OP_NONE;
	SmallVector<LoadInst *, 2> loads; // Of the old value. Nothing else uses them.
	bool is_conditional = false;      // The first load is always done, and the store only sometimes.
	bool is_unsigned = false;         // A minimum or a maximum, by such a comparison.
};

class UpdateFinder
{
      public:
	UpdateFinder(const Scalars &known, const LoopInfo &all) : scalars(known), loops(all)
	{
	}

	Update find(StoreInst *candidate)
	{
		store = candidate;
		Update update;
		if (!store->isSimple())
			return update;
		for (site_op op : { OP_ADD, OP_MULTIPLY, OP_AND, OP_OR, OP_XOR, OP_MIN, OP_MAX })
			if (LoadInst *load = chain(store->getValueOperand(), op, 0))
				return { op, { load } };
		return chosen_extreme(update) || guarded_extreme(update) || short_circuit(update) ? update : Update();
	}

	// Whether the same iteration has surely just read the same place, with no call or write since.
	bool is_repeated(LoadInst *load) const
	{
		Instruction *at = load;
		for (int distance = 0; load->isSimple() && distance < MAX_DISTANCE && (at = step_back(at));
		     distance++) {
			auto *call = dyn_cast<CallBase>(at);
			auto *earlier = dyn_cast<LoadInst>(at);
			auto *write = dyn_cast<StoreInst>(at);
			if ((call && !is_pure(call)) || at->isAtomic() ||
			    (write && !scalars.count(write->getPointerOperand())))
				return false;
			if (earlier && earlier->getType() == load->getType() &&
			    !scalars.count(earlier->getPointerOperand()) && !updating.count(earlier) &&
			    are_equal(earlier->getPointerOperand(), load->getPointerOperand()))
				return true;
		}
		return false;
	}

	SmallPtrSet<Instruction *, 16> updating; // The loads of the updates that were found.

      private:
	enum {
		MAX_DEPTH = 12,
		MAX_DISTANCE = 400
	};
	const Scalars &scalars;
	const LoopInfo &loops;
	StoreInst *store = nullptr;

	// The instruction that surely ran just before, or null. It stays in one loop.
	Instruction *step_back(Instruction *at) const
	{
		BasicBlock *before = at->getPrevNode() ? nullptr : at->getParent()->getUniquePredecessor();
		return before && loops.getLoopFor(before) == loops.getLoopFor(at->getParent()) ? before->getTerminator()
											       : at->getPrevNode();
	}

	// Whether what `first` loads cannot have changed by the time of `second`, on a way without merging branches.
	bool is_undisturbed(LoadInst *first, Instruction *second) const
	{
		Value *address = first->getPointerOperand();
		Instruction *at = second;
		for (int distance = 0; distance < MAX_DISTANCE; distance++) {
			if (!(at = step_back(at)) || at == first)
				return at;
			auto *other = dyn_cast<StoreInst>(at);
			auto *call = dyn_cast<CallBase>(at);
			if (other && (scalars.count(address) || scalars.count(other->getPointerOperand()))
				    ? other->getPointerOperand() == address
				    : at->mayWriteToMemory() && !scalars.count(address) && !(call && is_pure(call)))
				return false;
		}
		return false;
	}

	bool are_equal(Value *a, Value *b, int depth = 0) const
	{
		auto *x = dyn_cast<Instruction>(a), *y = dyn_cast<Instruction>(b);
		if (a == b || !x || !y || depth > MAX_DEPTH || !x->isSameOperationAs(y))
			return a == b;
		if (isa<PHINode>(x) || isa<AllocaInst>(x) || (isa<CallBase>(x) && !is_pure(cast<CallBase>(x))))
			return false;
		if (auto *load = dyn_cast<LoadInst>(x);
		    load && (!load->isSimple() || !(is_undisturbed(load, y) || is_undisturbed(cast<LoadInst>(y), x))))
			return false;
		for (unsigned i = 0; i < x->getNumOperands(); i++)
			if (!are_equal(x->getOperand(i), y->getOperand(i), depth + 1))
				return false;
		return isa<LoadInst>(x) || isa<CallBase>(x) || !x->mayReadOrWriteMemory();
	}

	// The uses that count: a temporary of the compiler's may have left a conversion that nobody wants.
	static bool has_one_use(Value *value)
	{
		return count_if(value->users(),
				[](User *user) { return !isa<CastInst>(user) || !user->use_empty(); }) == 1;
	}

	LoadInst *old_value(Value *value) const
	{
		while ((isa<SExtInst>(value) || isa<ZExtInst>(value) || isa<FPExtInst>(value)) && has_one_use(value))
			value = cast<Instruction>(value)->getOperand(0);
		auto *load = dyn_cast<LoadInst>(value);
		return load && load->isSimple() && has_one_use(load) &&
				       are_equal(load->getPointerOperand(), store->getPointerOperand())
			       ? load
			       : nullptr;
	}

	// A bit for each operand through which the old value may come.
	static unsigned operands_for(Instruction *instruction, site_op op)
	{
		auto *call = dyn_cast<CallBase>(instruction);
		StringRef name = call && is_pure(call) && callee_of(call) ? callee_of(call)->getName() : "";
		switch (instruction->getOpcode()) {
		case Instruction::Trunc:
			return op != OP_MIN && op != OP_MAX;
		case Instruction::FPTrunc:
			return 1;
		case Instruction::Add:
		case Instruction::FAdd:
			return op == OP_ADD ? 3 : 0;
		case Instruction::Sub:
		case Instruction::FSub:
		case Instruction::GetElementPtr:
			return op == OP_ADD;
		case Instruction::Mul:
		case Instruction::FMul:
			return op == OP_MULTIPLY ? 3 : 0;
		case Instruction::And:
			return op == OP_AND ? 3 : 0;
		case Instruction::Or:
			return op == OP_OR ? 3 : 0;
		case Instruction::Xor:
			return op == OP_XOR ? 3 : 0;
		default:
			if (name.starts_with("llvm.fmuladd") || name.starts_with("llvm.fma."))
				return op == OP_ADD ? 4 : 0;
			if (name.starts_with("llvm.maxnum") || name.starts_with("fmax"))
				return op == OP_MAX ? 3 : 0;
			return op == OP_MIN && (name.starts_with("llvm.minnum") || name.starts_with("fmin")) ? 3 : 0;
		}
	}

	LoadInst *chain(Value *value, site_op op, int depth) const
	{
		auto *instruction = dyn_cast<Instruction>(value);
		if (!instruction || depth > MAX_DEPTH || !has_one_use(value))
			return nullptr;
		if (LoadInst *load = depth ? old_value(value) : nullptr)
			return load;
		unsigned operands = operands_for(instruction, op);
		for (unsigned i = 0; operands >> i; i++)
			if (LoadInst *load =
				    operands >> i & 1 ? chain(instruction->getOperand(i), op, depth + 1) : nullptr)
				return load;
		return nullptr;
	}

	// For `condition ? candidate : old`.
	bool is_extreme(Value *condition, bool is_negated, Value *candidate, Update &update) const
	{
		auto *comparison = dyn_cast<CmpInst>(condition);
		if (!comparison || !comparison->hasOneUse())
			return false;
		auto relation = is_negated ? comparison->getInversePredicate() : comparison->getPredicate();
		for (unsigned side = 0; side < 2; side++, relation = CmpInst::getSwappedPredicate(relation)) {
			LoadInst *load = old_value(comparison->getOperand(1 - side));
			if (!load || !are_equal(unwidened(comparison->getOperand(side)), unwidened(candidate)))
				continue;
			StringRef name = CmpInst::getPredicateName(relation).drop_front();
			update.op = name.starts_with("g") ? OP_MAX : name == "lt" || name == "le" ? OP_MIN : OP_NONE;
			update.loads.insert(update.loads.begin(), load);
			update.is_unsigned =
				comparison->isUnsigned() || isa<ZExtInst>(comparison->getOperand(1 - side));
			return update.op != OP_NONE;
		}
		return false;
	}

	static Value *unwidened(Value *value)
	{
		return isa<SExtInst>(value) || isa<ZExtInst>(value) || isa<FPExtInst>(value)
			       ? cast<Instruction>(value)->getOperand(0)
			       : value;
	}

	// The branch that alone leads to a block which changes nothing, but for the store.
	BranchInst *guard_of(BasicBlock *block) const
	{
		for (Instruction &instruction : *block) {
			auto *call = dyn_cast<CallBase>(&instruction);
			if (&instruction != store && instruction.mayWriteToMemory() && !(call && is_pure(call)))
				return nullptr;
		}
		BasicBlock *before = block->getSinglePredecessor();
		auto *branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
		return branch && branch->isConditional() ? branch : nullptr;
	}

	// m = x > m ? x : m
	bool chosen_extreme(Update &update) const
	{
		Value *value = store->getValueOperand();
		if (auto *choice = dyn_cast<SelectInst>(value); choice && has_one_use(value))
			return selected_extreme(choice, update);
		auto *merge = dyn_cast<PHINode>(value);
		if (!merge || merge->getNumIncomingValues() != 2 || !has_one_use(merge))
			return false;
		for (unsigned kept = 0; kept < 2; kept++) {
			BranchInst *branch = guard_of(merge->getIncomingBlock(kept));
			auto *load = dyn_cast<LoadInst>(merge->getIncomingValue(kept));
			if (!branch || branch != guard_of(merge->getIncomingBlock(1 - kept)) || !load ||
			    !load->hasOneUse())
				continue;
			update.loads = { load };
			if (is_extreme(branch->getCondition(), branch->getSuccessor(0) == load->getParent(),
				       merge->getIncomingValue(1 - kept), update) &&
			    are_equal(load, update.loads[0]))
				return true;
		}
		return false;
	}

	// The same from std::min or std::max, where one load serves both the comparison and the result.
	bool selected_extreme(SelectInst *choice, Update &update) const
	{
		auto *less = dyn_cast<CmpInst>(choice->getCondition());
		if (!less || !CmpInst::getPredicateName(less->getPredicate()).ends_with("lt") ||
		    !is_contained(less->operands(), choice->getTrueValue()) ||
		    !is_contained(less->operands(), choice->getFalseValue()))
			return false;
		for (Value *operand : less->operands())
			if (auto *load = dyn_cast<LoadInst>(operand);
			    load && load->hasNUses(2) &&
			    are_equal(load->getPointerOperand(), store->getPointerOperand())) {
				update = { less->getOperand(0) == choice->getTrueValue() ? OP_MIN : OP_MAX, { load } };
				update.is_unsigned = less->isUnsigned();
				return true;
			}
		return false;
	}

	// if (x > m) m = x
	bool guarded_extreme(Update &update) const
	{
		BasicBlock *block = store->getParent();
		BranchInst *branch = guard_of(block);
		update = {};
		update.is_conditional = true;
		return branch && is_contained(branch->successors(), block->getSingleSuccessor()) &&
		       !isa<PHINode>(block->getSingleSuccessor()->front()) &&
		       is_extreme(branch->getCondition(), branch->getSuccessor(1) == block, store->getValueOperand(),
				  update);
	}

	// all = all && x
	bool short_circuit(Update &update) const
	{
		auto *merge = dyn_cast<PHINode>(unwidened(store->getValueOperand()));
		if (!merge || merge->getNumIncomingValues() != 2 || !merge->hasOneUse() ||
		    !has_one_use(store->getValueOperand()))
			return false;
		auto *shortcut = dyn_cast<ConstantInt>(merge->getIncomingValue(0));
		BranchInst *branch = guard_of(merge->getIncomingBlock(1));
		auto *test = branch ? dyn_cast<Instruction>(branch->getCondition()) : nullptr;
		if (!shortcut || !test || branch->getParent() != merge->getIncomingBlock(0) || !test->hasOneUse() ||
		    shortcut->isOne() != (branch->getSuccessor(0) == merge->getParent()))
			return false;
		auto *comparison = dyn_cast<ICmpInst>(test);
		auto *zero = comparison ? dyn_cast<ConstantInt>(comparison->getOperand(1)) : nullptr;
		bool is_truth = isa<TruncInst>(test) ||
				(zero && zero->isZero() && comparison->getPredicate() == CmpInst::ICMP_NE);
		LoadInst *load = is_truth ? old_value(test->getOperand(0)) : nullptr;
		update = { shortcut->isOne() ? OP_ANY : OP_ALL, { load } };
		return load;
	}
};
