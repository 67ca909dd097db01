// What differs between the versions of LLVM that the pass is built for.
#pragma once

#include "llvm.hpp"

#if LLVM_VERSION_MAJOR < 16
#define starts_with startswith
#define ends_with endswith
#endif

// Drops whatever a function or a call was declared not to do to memory.
template <typename Subject> void forget_promises(Subject &subject)
{
#if LLVM_VERSION_MAJOR < 16
	for (auto promise : { Attribute::ReadNone, Attribute::ReadOnly, Attribute::ArgMemOnly })
		subject.removeFnAttr(promise);
#else
	subject.removeFnAttr(Attribute::Memory);
#endif
}

inline bool inline_without_lifetimes(CallBase &call)
{
	InlineFunctionInfo unused;
#if LLVM_VERSION_MAJOR < 16
	return InlineFunction(call, unused, nullptr, false).isSuccess();
#else
	return InlineFunction(call, unused, false, nullptr, false).isSuccess();
#endif
}

inline bool can_expand_at(const SCEV *value, Instruction *at, ScalarEvolution &evolution)
{
#if LLVM_VERSION_MAJOR < 15
	return isSafeToExpandAt(value, at, evolution);
#else
	return SCEVExpander(evolution, at->getModule()->getDataLayout(), "").isSafeToExpandAt(value, at);
#endif
}

// The variable, where a thread's own copy of one is reached through a call.
inline Value *without_thread(Value *address)
{
#if LLVM_VERSION_MAJOR >= 16
	if (auto *call = dyn_cast<IntrinsicInst>(address);
	    call && call->getIntrinsicID() == Intrinsic::threadlocal_address)
		return call->getArgOperand(0);
#endif
	return address;
}
