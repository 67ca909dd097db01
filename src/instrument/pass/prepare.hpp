// Brings a function, as Clang made it, into the shape that the rest expects: each variable that the programmer declared
// is an alloca, the compiler's temporaries are values, and the C++ library's small accessors are inlined.
#pragma once

#include "library.hpp"
#include "names.hpp"

inline bool is_in_cpp_library(const Function *function)
{
	const DISubprogram *source = function->getSubprogram();
	return source && source->getFilename().contains("/c++/");
}

// std::min and std::max take references, which would put their operands in memory.
inline bool replace_extreme(CallBase *call, Function *callee)
{
	StringRef name = callee->getName();
	bool is_max = name.consume_front("_ZSt3maxI");
	if ((!is_max && !name.consume_front("_ZSt3minI")) || call->arg_size() != 2 || !call->hasOneUse())
		return false;
	auto *result = dyn_cast<LoadInst>(call->user_back());
	if (!result || !StringRef("ilxjmyfd").contains(name[0]))
		return false;
	IRBuilder<> builder(call);
	Value *a = builder.CreateLoad(result->getType(), call->getArgOperand(0));
	Value *b = builder.CreateLoad(result->getType(), call->getArgOperand(1));
	auto less = StringRef("fd").contains(name[0])    ? CmpInst::FCMP_OLT
		    : StringRef("ilx").contains(name[0]) ? CmpInst::ICMP_SLT
							 : CmpInst::ICMP_ULT;
	result->replaceAllUsesWith(builder.CreateSelect(builder.CreateCmp(less, is_max ? a : b, is_max ? b : a), b, a));
	result->eraseFromParent();
	if (auto *invocation = dyn_cast<InvokeInst>(call)) {
		builder.CreateBr(invocation->getNormalDest());
		invocation->getUnwindDest()->removePredecessor(call->getParent());
	}
	call->eraseFromParent();
	return true;
}

inline void inline_accessors(Function &function)
{
	enum {
		MAX_INSTRUCTIONS = 40,
		MAX_ROUNDS = 6
	};
	for (int round = 0, changes = 1; changes && round < MAX_ROUNDS; round++) {
		SmallVector<CallBase *> calls;
		for (Instruction &instruction : instructions(function))
			if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction())
				calls.push_back(call);
		changes = 0;
		for (CallBase *call : calls) {
			Function *callee = call->getCalledFunction();
			if (is_in_cpp_library(callee) && !replace_extreme(call, callee) && callee->size() == 1 &&
			    callee != &function && callee->getInstructionCount() <= MAX_INSTRUCTIONS)
				changes += inline_without_lifetimes(*call);
		}
	}
}

// A structure of one scalar, such as an iterator, becomes that scalar if it is used as nothing else.
inline void unwrap(AllocaInst *storage)
{
	auto *record = dyn_cast<StructType>(storage->getAllocatedType());
	if (!record || record->getNumElements() != 1 || !record->getElementType(0)->isSingleValueType())
		return;
	SmallVector<Instruction *> fields;
	for (User *user : storage->users()) {
		auto *field = dyn_cast<GetElementPtrInst>(user);
		if (field && field->hasAllZeroIndices() && field->getNumIndices() == 2)
			fields.push_back(field);
		else if (!only_marks_life(user))
			return;
	}
	storage->setAllocatedType(record->getElementType(0));
	storage->mutateType(record->getElementType(0)->getPointerTo());
	for (Instruction *field : fields) {
		field->replaceAllUsesWith(storage);
		field->eraseFromParent();
	}
}

inline SmallVector<AllocaInst *> scalars_of(Function &function)
{
	SmallVector<AllocaInst *> found;
	for (Instruction &instruction : function.getEntryBlock())
		if (auto *storage = dyn_cast<AllocaInst>(&instruction); storage && storage->isStaticAlloca() &&
									!storage->isArrayAllocation() &&
									isAllocaPromotable(storage))
			found.push_back(storage);
	return found;
}

inline void prepare(Function &function)
{
	inline_accessors(function);
	EliminateUnreachableBlocks(function);
	DominatorTree dominators(function);
	for (;;) {
		SmallVector<AllocaInst *> all;
		for (Instruction &instruction : function.getEntryBlock())
			if (auto *storage = dyn_cast<AllocaInst>(&instruction))
				all.push_back(storage);
		for (AllocaInst *storage : all)
			unwrap(storage);
		SmallVector<AllocaInst *> temporaries = scalars_of(function);
		erase_if(temporaries, declaration_of);
		if (temporaries.empty())
			break;
		PromoteMemToReg(temporaries, dominators);
	}
}
