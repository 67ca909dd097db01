// A source file's table of sites, the calls that report on them, and the constructor that offers the table to the
// runtime. Without the runtime each call goes to a function that does nothing.
#pragma once

#include "names.hpp"

class SiteTable
{
      public:
	explicit SiteTable(Module &subject) : module(subject), types(subject.getContext())
	{
		hook_type = FunctionType::get(types.getVoidTy(),
					      { types.getInt64Ty(), types.getInt32Ty(), types.getInt64Ty() }, false);
		Function *idle = Function::Create(hook_type, GlobalValue::InternalLinkage, "taut.idle", module);
		ReturnInst::Create(module.getContext(), BasicBlock::Create(module.getContext(), "", idle));
		SmallVector<Constant *> idlers(HOOK_COUNT, idle);
		Function *accept =
			Function::Create(offer_type(types), GlobalValue::InternalLinkage, "taut.accept", module);
		ReturnInst::Create(module.getContext(), types.getInt8(1),
				   BasicBlock::Create(module.getContext(), "", accept));
		idlers[HOOK_SWEEP] = ConstantExpr::getBitCast(accept, idle->getType());
		hooks = define(ConstantArray::get(ArrayType::get(idle->getType(), HOOK_COUNT), idlers), "taut.hooks");
		base = define(types.getInt32(0), "taut.base");
		site_entry sweep = {};
		sweep.kind = SITE_SWEEP;
		sweep.name = text("");
		add(sweep);
	}

	static GlobalVariable *hooks_of(Module &marked)
	{
		return marked.getNamedGlobal("taut.hooks");
	}

	// The role stays with the call through optimisation.
	static void set_role(CallInst *call, sweep_role role)
	{
		call->addFnAttr(Attribute::get(call->getContext(), "taut-role", std::to_string(role)));
	}

	static sweep_role role_of(const CallInst *call)
	{
		unsigned role = SWEEP_NONE;
		call->getAttributes().getFnAttr("taut-role").getValueAsString().getAsInteger(10, role);
		return sweep_role(role);
	}

	// Calls HOOK_SWEEP, and returns its answer.
	static Value *offer(IRBuilder<> &builder, Value *plan, uint32_t step_count, Value *iterations)
	{
		GlobalVariable *table = hooks_of(*builder.GetInsertBlock()->getModule());
		Type *type = offer_type(builder)->getPointerTo();
		Value *slot = builder.CreateConstGEP2_32(table->getValueType(), table, 0, HOOK_SWEEP);
		CallInst *call = builder.CreateCall(
			offer_type(builder), load(builder, type, builder.CreateBitCast(slot, type->getPointerTo())),
			{ plan, builder.getInt32(step_count), iterations });
		call->addFnAttr(Attribute::NoUnwind);
		call->setOnlyAccessesInaccessibleMemOrArgMem();
		return builder.CreateTrunc(call, builder.getInt1Ty());
	}

	uint32_t text(StringRef string)
	{
		auto [entry, is_new] = offsets.try_emplace(string, pool.size());
		if (is_new)
			pool.append(string.data(), string.size()).push_back('\0');
		return entry->second;
	}

	// Returns its index plus one.
	uint32_t add(const site_entry &entry)
	{
		entries.push_back(entry);
		return entries.size();
	}

	CallInst *report(IRBuilder<> &builder, site_hook hook, Value *site, Value *address, Value *number)
	{
		Value *slot = builder.CreateConstGEP2_32(hooks->getValueType(), hooks, 0, hook);
		Value *first = load(builder, builder.getInt32Ty(), base);
		CallInst *call = builder.CreateCall(
			hook_type, load(builder, hook_type->getPointerTo(), slot),
			{ as_word(builder, address), builder.CreateAdd(first, site), as_word(builder, number) });
		// The optimiser may then treat the program's own memory as it would without the calls.
		call->addFnAttr(Attribute::NoUnwind);
		call->addFnAttr(Attribute::WillReturn);
		if (hook != HOOK_STRING)
			call->setOnlyAccessesInaccessibleMemory();
		return call;
	}

	CallInst *report(IRBuilder<> &builder, site_hook hook, uint32_t site, Value *address, Value *number)
	{
		return report(builder, hook == HOOK_EVENT ? hook_for(entries[site - 1]) : hook,
			      builder.getInt32(site - 1), address, number);
	}

	static Value *as_word(IRBuilder<> &builder, Value *value)
	{
		if (!value)
			return builder.getInt64(0);
		return value->getType()->isPointerTy() ? builder.CreatePtrToInt(value, builder.getInt64Ty())
						       : builder.CreateZExtOrTrunc(value, builder.getInt64Ty());
	}

	void finish(ArrayRef<GlobalVariable *> globals)
	{
		SmallVector<uint32_t> sites;
		for (GlobalVariable *global : globals) {
			const DIVariable *variable = variable_of(global);
			sites.push_back(add({ SITE_GLOBAL, 0, 0, 0, variable->getLine(), 0, 0, 0,
					      text(path_of(variable->getFile())), text(variable->getName()), 0 }));
		}
		Function *start = Function::Create(FunctionType::get(types.getVoidTy(), false),
						   GlobalValue::InternalLinkage, "taut.start", module);
		start->addFnAttr(Attribute::NoSanitizeCoverage);
		IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", start));
		register_table(builder);
		for (size_t i = 0; i < globals.size(); i++)
			report(builder, HOOK_EVENT, sites[i], globals[i],
			       builder.getInt64(module.getDataLayout().getTypeAllocSize(globals[i]->getValueType())));
		builder.CreateRetVoid();
		appendToGlobalCtors(module, start, 1);
	}

      private:
	Module &module;
	IRBuilder<> types;
	FunctionType *hook_type;
	GlobalVariable *hooks, *base;
	std::vector<site_entry> entries;
	std::string pool;
	StringMap<uint32_t> offsets;

	static FunctionType *offer_type(IRBuilder<> &builder)
	{
		return FunctionType::get(
			builder.getInt8Ty(),
			{ builder.getInt64Ty()->getPointerTo(), builder.getInt32Ty(), builder.getInt64Ty() }, false);
	}

	site_hook hook_for(const site_entry &entry) const
	{
		const char *name = &pool[entry.name];
		switch (entry.kind) {
		case SITE_READ:
			return HOOK_READ;
		case SITE_WRITE:
		case SITE_UPDATE:
			return HOOK_ACCESS;
		case SITE_LOCAL:
			return HOOK_LOCAL;
		case SITE_ALLOCATE:
		case SITE_FREE:
		case SITE_GLOBAL:
			return HOOK_VITAL;
		case SITE_ENTER:
			return site_function_orders(&pool[entry.function]) ? HOOK_VITAL : HOOK_EVENT;
		case SITE_CALL:
			if (site_call_creates(name) || site_call_orders(name))
				return HOOK_VITAL;
			return site_is_in_header(&pool[entry.file]) ? HOOK_EVENT : HOOK_CALL;
		default:
			return HOOK_EVENT;
		}
	}

	GlobalVariable *define(Constant *value, StringRef name)
	{
		return new GlobalVariable(module, value->getType(), false, GlobalValue::InternalLinkage, value, name);
	}

	// Only the constructor writes these, so they can stay in registers.
	static Value *load(IRBuilder<> &builder, Type *type, Value *address)
	{
		LoadInst *value = builder.CreateLoad(type, address);
		if (builder.GetInsertBlock()->getParent()->getName() != "taut.start")
			value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
		return value;
	}

	// Looking the runtime up by name leaves nothing to link, and works in any kind of executable.
	void register_table(IRBuilder<> &builder)
	{
		site_table header = { uint32_t(entries.size()), uint32_t(pool.size()) };
		std::string bytes(reinterpret_cast<char *>(&header), sizeof header);
		bytes.append(reinterpret_cast<char *>(entries.data()), entries.size() * sizeof(site_entry))
			.append(pool);
		GlobalVariable *table =
			define(ConstantDataArray::getString(module.getContext(), bytes, false), "taut.sites");
		table->setConstant(true);
		table->setAlignment(Align(alignof(site_entry)));

		PointerType *pointer = builder.getInt8Ty()->getPointerTo();
		Value *found = builder.CreateCall(
			module.getOrInsertFunction("dlsym", pointer, pointer, pointer),
			{ Constant::getNullValue(pointer), builder.CreateGlobalStringPtr(SITES_REGISTRATION) });
		Function *start = builder.GetInsertBlock()->getParent();
		BasicBlock *absent = BasicBlock::Create(module.getContext(), "", start);
		BasicBlock *present = BasicBlock::Create(module.getContext(), "", start);
		builder.CreateCondBr(builder.CreateIsNull(found), absent, present);
		builder.SetInsertPoint(absent);
		builder.CreateCall(module.getOrInsertFunction("dlerror", pointer));
		builder.CreateRetVoid();

		builder.SetInsertPoint(present);
		FunctionType *type = FunctionType::get(builder.getInt32Ty(), { pointer, pointer }, false);
		builder.CreateStore(builder.CreateCall(type, builder.CreateBitCast(found, type->getPointerTo()),
						       { builder.CreateBitCast(table, pointer),
							 builder.CreateBitCast(hooks, pointer) }),
				    base);
	}
};
