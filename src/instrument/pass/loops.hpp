// What can be told of a loop without running it: its counters, its condition, and how it uses the variables that never
// are in memory.
#pragma once

#include "names.hpp"
#include "updates.hpp"

struct ScalarUse {
	scalar_use use;
	site_op op = OP_NONE;
	unsigned write_line = 0, read_line = 0;
	std::string step = {};
};

class LoopFacts
{
      public:
	LoopFacts(const Loop &subject, const LoopInfo &all, const DominatorTree &tree, const Scalars &known)
	    : loop(subject), loops(all), dominators(tree), scalars(known)
	{
		for (BasicBlock *block : loop.blocks())
			for (Instruction &instruction : *block)
				if (auto *store = dyn_cast<StoreInst>(&instruction))
					stores[store->getPointerOperand()].push_back(store);
	}

	MapVector<Value *, SmallVector<StoreInst *, 2>> stores; // By address.

	// Whether every iteration moves it by the same amount, and does nothing else to it.
	bool is_counter(Value *address) const
	{
		auto found = stores.find(address);
		return found != stores.end() && (isa<AllocaInst>(address) || isa<GlobalVariable>(address)) &&
		       all_of(found->second, [&](StoreInst *store) {
			       Value *step = step_of(store);
			       return step && is_invariant(step, false) &&
				      loops.getLoopFor(store->getParent()) == &loop &&
				      is_in_every_iteration(store->getParent());
		       });
	}

	// Whether the loop's condition reads it.
	bool is_tested(Value *address) const
	{
		return any_of(address->users(), [&](User *user) {
			auto *load = dyn_cast<LoadInst>(user);
			return load && loop.contains(load) && loop.isLoopExiting(load->getParent()) &&
			       exit_flags(load->getParent());
		});
	}

	// The flags of the exits from a block.
	uint8_t exit_flags(BasicBlock *block) const
	{
		auto *branch = dyn_cast<BranchInst>(block->getTerminator());
		if (!branch || !branch->isConditional() || loops.getLoopFor(block) != &loop)
			return 0;
		// Clang gives the branch of a `for` or a `while` the place of the keyword, and that of a range's `for`
		// the place of the colon, which its way back has too.
		auto is_at = [own = branch->getDebugLoc().get()](const DILocation *place) {
			return place && own && place->getLine() == own->getLine() &&
			       place->getColumn() == own->getColumn();
		};
		BasicBlock *latch = loop.getLoopLatch();
		bool is_bottom = loop.isLoopLatch(block);
		bool is_top = !is_bottom &&
			      (is_at(loop.getStartLoc()) || (latch && is_at(latch->getTerminator()->getDebugLoc()))) &&
			      is_in_every_iteration(block) && is_first_exit(block);
		if (!is_top && !(is_bottom && is_in_every_iteration(block)))
			return 0;
		return SITE_IS_TEST | (is_top ? SITE_IS_TOP : 0) |
		       (is_foreseeable(branch->getCondition(), is_top, 0) ? SITE_IS_COUNTED : 0);
	}

	// For a scalar that the loop writes and that is declared outside it.
	ScalarUse use_of(AllocaInst *scalar, const DenseMap<Instruction *, site_op> &ops) const
	{
		const auto &writes = stores.find(scalar)->second;
		unsigned write_line = line_of(writes.back());
		if (LoadInst *load = first_read(scalar, { loop.getHeader() }, true)) {
			site_op op = ops.lookup(writes[0]);
			for (User *user : scalar->users())
				if (auto *use = cast<Instruction>(user); loop.contains(use) && !only_marks_life(use))
					op = ops.lookup(use) == op ? op : OP_NONE;
			if (op && !scalar->getAllocatedType()->isPointerTy())
				return { SCALAR_REDUCTION, op, write_line, line_of(load) };
			if (is_counter(scalar))
				return use_of_counter(scalar);
			return { SCALAR_CARRIED, OP_NONE, write_line, line_of(load) };
		}
		if (LoadInst *load = read_afterwards(scalar))
			return { is_always_written(scalar) ? SCALAR_LAST : SCALAR_SOMETIMES, OP_NONE, write_line,
				 line_of(load) };
		return { SCALAR_PRIVATE, OP_NONE, write_line, write_line };
	}

	// It may be in memory.
	ScalarUse use_of_counter(Value *counter) const
	{
		const auto &writes = stores.find(counter)->second;
		unsigned line = line_of(writes.back());
		if (!is_tested(counter))
			return { SCALAR_COUNTER, OP_NONE, line, line, step_text(counter) };
		// OpenMP would count the iterations from the loop's head alone.
		if (writes.size() > 1 ||
		    any_of(stores, [&](const auto &other) { return other.first != counter && is_tested(other.first); }))
			return { SCALAR_IRREGULAR, OP_NONE, line, line };
		bool lives_on = isa<GlobalVariable>(counter) || read_afterwards(counter);
		return { lives_on ? SCALAR_FINAL : SCALAR_COUNTER, OP_NONE, line, line };
	}

	// The variables whose addresses it passes on or keeps.
	SmallSetVector<Value *, 8> lent_variables() const
	{
		SmallSetVector<Value *, 8> lent;
		for (BasicBlock *block : loop.blocks())
			for (Instruction &user : *block) {
				if (!isa<CallBase, StoreInst, PHINode, SelectInst>(user) || isa<IntrinsicInst>(user))
					continue;
				for (Value *operand : make_range(user.op_begin(), user.op_end() - isa<StoreInst>(user)))
					if (Value *object = getUnderlyingObject(operand, 0); variable_of(object))
						lent.insert(object);
			}
		return lent;
	}

      private:
	const Loop &loop;
	const LoopInfo &loops;
	const DominatorTree &dominators;
	const Scalars &scalars;

	bool is_in_every_iteration(BasicBlock *block) const
	{
		return all_of(predecessors(loop.getHeader()), [&](BasicBlock *latch) {
			return !loop.contains(latch) || dominators.dominates(block, latch);
		});
	}

	// In a macro every branch has the place of the keyword, a `break` too.
	bool is_first_exit(BasicBlock *block) const
	{
		for (auto *node = dominators[block]; node->getBlock() != loop.getHeader();)
			if (node = node->getIDom();
			    isa<BranchInst>(node->getBlock()->getTerminator()) && loop.isLoopExiting(node->getBlock()))
				return false;
		return true;
	}

	// Of a store that adds to, or subtracts from, an integer or a pointer.
	static Value *step_of(StoreInst *store)
	{
		Value *value = store->getValueOperand();
		auto *sum =
			dyn_cast<Instruction>(isa<TruncInst>(value) ? cast<TruncInst>(value)->getOperand(0) : value);
		if (!sum || sum->getNumOperands() != 2 ||
		    !(sum->getOpcode() == Instruction::Add || sum->getOpcode() == Instruction::Sub ||
		      isa<GetElementPtrInst>(sum)))
			return nullptr;
		for (unsigned side = 0; side < (sum->isCommutative() ? 2U : 1U); side++) {
			Value *old = sum->getOperand(side);
			auto *load =
				dyn_cast<LoadInst>(isa<SExtInst, ZExtInst>(old) ? cast<User>(old)->getOperand(0) : old);
			if (load && load->isSimple() && load->getPointerOperand() == store->getPointerOperand())
				return sum->getOperand(1 - side);
		}
		return nullptr;
	}

	// Memory that a condition before the body reads may count, since tracing shows if the loop writes it.
	bool is_invariant(Value *value, bool trusts_memory, int depth = 0) const
	{
		auto *instruction = dyn_cast<Instruction>(value);
		if (!instruction || !loop.contains(instruction))
			return true;
		auto *load = dyn_cast<LoadInst>(instruction);
		if (load && stores.count(load->getPointerOperand()))
			return false;
		if (load && scalars.count(load->getPointerOperand()))
			return true;
		if (depth > 16 || (load && !load->isSimple()) ||
		    (instruction->mayReadOrWriteMemory() && !trusts_memory))
			return false;
		// As in `i < (a < b ? a : b)`.
		if (isa<PHINode>(instruction)) {
			auto *choice = dyn_cast<BranchInst>(
				dominators[instruction->getParent()]->getIDom()->getBlock()->getTerminator());
			if (instruction->getParent() == loop.getHeader() || instruction->getNumOperands() != 2 ||
			    !choice || !choice->isConditional() ||
			    !is_invariant(choice->getCondition(), trusts_memory, depth + 1))
				return false;
		}
		return all_of(instruction->operands(),
			      [&](Value *operand) { return is_invariant(operand, trusts_memory, depth + 1); });
	}

	// Whether it is arithmetic on counters and invariants, and so known before the loop begins.
	bool is_foreseeable(Value *value, bool trusts_memory, int depth) const
	{
		if (is_invariant(value, trusts_memory))
			return true;
		auto *instruction = cast<Instruction>(value);
		if (auto *load = dyn_cast<LoadInst>(value))
			return is_counter(load->getPointerOperand());
		if (depth > 16 || instruction->mayReadOrWriteMemory() || isa<CallBase>(value) ||
		    instruction->getNumOperands() > 3)
			return false;
		auto holds = [&](Value *operand) { return is_foreseeable(operand, trusts_memory, depth + 1); };
		if (auto *merge = dyn_cast<PHINode>(value))
			for (BasicBlock *from : merge->blocks()) {
				auto *branch = dyn_cast<BranchInst>(from->getTerminator());
				if (!merge->getType()->isIntegerTy(1) || merge->getParent() == loop.getHeader() ||
				    !branch || (branch->isConditional() && !holds(branch->getCondition())))
					return false;
			}
		return all_of(instruction->operands(), holds);
	}

	// For a `linear` clause.
	std::string step_text(Value *counter) const
	{
		int64_t total = 0;
		for (StoreInst *store : stores.find(counter)->second) {
			auto *constant = dyn_cast<ConstantInt>(step_of(store));
			if (!constant)
				return "STEP";
			Value *sum = store->getValueOperand();
			sum = isa<TruncInst>(sum) ? cast<User>(sum)->getOperand(0) : sum;
			total += isa<SubOperator>(sum) ? -constant->getSExtValue() : constant->getSExtValue();
		}
		return std::to_string(total);
	}

	// Visits the blocks that can be reached from `pending` without a write of the scalar, until `visit` says stop.
	template <typename Visit>
	void walk_unwritten(Value *scalar, SmallVector<BasicBlock *> pending, bool stays_inside, Visit visit) const
	{
		DenseMap<BasicBlock *, Instruction *> first_uses;
		for (User *user : scalar->users()) {
			auto *use = cast<Instruction>(user);
			Instruction *&first = first_uses[use->getParent()];
			if (isa<LoadInst, StoreInst>(use) && (!first || use->comesBefore(first)))
				first = use;
		}
		DbgDeclareInst *declaration = declaration_of(scalar);
		SmallPtrSet<BasicBlock *, 32> seen(pending.begin(), pending.end());
		while (!pending.empty()) {
			BasicBlock *block = pending.pop_back_val();
			Instruction *use = first_uses.lookup(block);
			if (isa_and_nonnull<StoreInst>(use) || (declaration && declaration->getParent() == block))
				continue;
			if (visit(block, cast_or_null<LoadInst>(use)))
				return;
			for (BasicBlock *next : successors(block))
				if ((!stays_inside || loop.contains(next)) && seen.insert(next).second)
					pending.push_back(next);
		}
	}

	LoadInst *first_read(Value *scalar, const SmallVector<BasicBlock *> &from, bool stays_inside) const
	{
		LoadInst *found = nullptr;
		walk_unwritten(scalar, from, stays_inside, [&](BasicBlock *, LoadInst *load) { return found = load; });
		return found;
	}

	// A parallel loop ends by its condition. What lies on the way to another exit is part of its body.
	LoadInst *read_afterwards(Value *scalar) const
	{
		SmallVector<Loop::Edge> edges;
		loop.getExitEdges(edges);
		SmallVector<BasicBlock *> exits;
		for (auto [from, to] : edges)
			if (exit_flags(from))
				exits.push_back(to);
		return first_read(scalar, exits, false);
	}

	bool is_always_written(Value *scalar) const
	{
		bool can_skip = false;
		walk_unwritten(scalar, { loop.getHeader() }, true,
			       [&](BasicBlock *block, LoadInst *) { return can_skip = loop.isLoopLatch(block); });
		return !can_skip;
	}
};
