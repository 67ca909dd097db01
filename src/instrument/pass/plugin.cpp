// The compiler pass of `taut cc --memory`. It marks events before any optimisation, so that loops, counters and updates
// are still as the programmer wrote them, and the result is the same at every -O.
#include "accesses.hpp"
#include "control.hpp"
#include "sweeps.hpp"
#include "values.hpp"

namespace
{

bool can_mark(const Function &function)
{
	return !function.isDeclarationForLinker() && function.getSubprogram() &&
	       !function.hasFnAttribute(Attribute::Naked) && !function.isPresplitCoroutine() &&
	       !function.getName().ends_with(".inline");
}

// A clause's minimum or maximum compares in the variable's own type.
bool compares_as_declared(const Marks &marks, StoreInst *store, const Update &update)
{
	Designation target = designate(store->getPointerOperand(), marks.layout);
	target.narrow_to(store->getValueOperand()->getType(), store->getPointerOperand(), marks.layout);
	auto *type = dyn_cast_or_null<DIBasicType>(element_type(target.type));
	auto sign = type ? type->getSignedness() : decltype(type->getSignedness())();
	return !sign || (*sign == DIBasicType::Signedness::Unsigned) == update.is_unsigned;
}

void find_updates(Marks &marks, ArrayRef<WeakVH> originals)
{
	UpdateFinder finder(marks.scalars, marks.loops);
	DenseMap<Value *, bool> orders; // Extremes of one place commute only if they compare alike.
	for (Value *value : originals) {
		auto *store = dyn_cast<StoreInst>(value);
		Update update = store ? finder.find(store) : Update();
		if (!update.op)
			continue;
		if ((update.op == OP_MIN || update.op == OP_MAX) &&
		    (!compares_as_declared(marks, store, update) ||
		     orders.try_emplace(store->getPointerOperand(), update.is_unsigned).first->second !=
			     update.is_unsigned))
			continue;
		marks.ops[store] = update.op;
		for (LoadInst *load : update.loads)
			marks.ops[load] = update.op;
		marks.updates[store] = update;
		finder.updating.insert(update.loads.begin(), update.loads.end());
	}
	for (Value *value : originals)
		if (auto *load = dyn_cast<LoadInst>(value);
		    load && !marks.scalars.count(load->getPointerOperand()) && finder.is_repeated(load))
			marks.repeated.insert(load);
}

// Returns the first instruction after the marks of the entry.
Instruction *mark_entry(Marks &marks)
{
	Instruction *start = &marks.function.getEntryBlock().front();
	while (isa<AllocaInst>(start))
		start = start->getNextNode();
	IRBuilder<> builder(start);
	builder.CreateStore(builder.getInt32(0), marks.work);
	marks.table.report(builder, HOOK_EVENT, marks.table.add(marks.entry_at(SITE_ENTER, (DILocation *)nullptr)),
			   marks.frame,
			   builder.CreateTrunc(SiteTable::as_word(builder, identity_of(marks, &marks.function)),
					       builder.getInt32Ty()));
	return start;
}

void mark_lives(Marks &marks, ArrayRef<WeakVH> originals, Instruction *start)
{
	for (Argument &argument : marks.function.args())
		if (argument.hasByValAttr())
			mark_life(marks, &argument, argument.getParamByValType(), nullptr, start);
	for (Value *value : originals)
		if (auto *storage = dyn_cast<AllocaInst>(value); storage && !marks.scalars.count(storage))
			mark_life(marks, storage, storage->getAllocatedType(), storage->getArraySize(),
				  birth_of(marks, storage, start));
}

void mark_function(Marks &marks)
{
	// Inlining and Clang itself may leave allocas among other instructions.
	BasicBlock &entry = marks.function.getEntryBlock();
	for (Instruction &instruction : make_early_inc_range(entry))
		if (auto *storage = dyn_cast<AllocaInst>(&instruction);
		    storage && storage->isStaticAlloca() && storage != &entry.front())
			storage->moveBefore(&entry.front());
	std::vector<WeakVH> originals;
	for (Instruction &instruction : instructions(marks.function))
		originals.emplace_back(&instruction);
	find_updates(marks, originals);
	std::vector<LoopExit> exits = describe_loops(marks);

	IRBuilder<> builder(&entry.front());
	marks.frame = builder.CreateAlloca(builder.getInt8Ty());
	marks.work = builder.CreateAlloca(builder.getInt32Ty());
	marks.scalars.insert(marks.work);
	count_work(marks);
	mark_lives(marks, originals, mark_entry(marks));
	for (Value *value : originals) {
		mark_memory(marks, cast<Instruction>(value));
		mark_control(marks, cast<Instruction>(value));
	}
	mark_loops(marks, exits);

	// After a longjmp a variable must be where it was.
	if (marks.function.callsFunctionThatReturnsTwice())
		return;
	marks.scalar_list.push_back(marks.work);
	PromoteMemToReg(marks.scalar_list, marks.dominators);
	ValueFlows::describe(marks, originals);
}

struct MemoryPass : PassInfoMixin<MemoryPass> {
	static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*unused*/)
	{
		if (module.getNamedGlobal("taut.sites"))
			return PreservedAnalyses::all();
		SmallVector<Function *> functions;
		SmallVector<GlobalVariable *> globals;
		SmallPtrSet<Function *, 32> named_only;
		for (Function &function : module)
			if (can_mark(function)) {
				functions.push_back(&function);
				prepare(function);
			}
		for (Function *function : functions)
			if (function->hasLocalLinkage() && !function->hasAddressTaken())
				named_only.insert(function);
		for (GlobalVariable &global : module.globals())
			if (!global.isDeclaration() && !global.isConstant() && !global.isThreadLocal() &&
			    variable_of(&global))
				globals.push_back(&global);
		SiteTable table(module);
		for (Function *function : functions) {
			forget_promises(*function); // They no longer hold.
			Marks marks(*function, table, named_only);
			mark_function(marks);
		}
		table.finish(globals);
		return PreservedAnalyses::none();
	}

	static bool isRequired()
	{
		return true;
	}
};

} // namespace

extern "C" LLVM_ATTRIBUTE_WEAK PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return { LLVM_PLUGIN_API_VERSION, "taut", "1", [](PassBuilder &builder) {
			builder.registerPipelineStartEPCallback(
				[](ModulePassManager &passes, OptimizationLevel) { passes.addPass(MemoryPass()); });
			builder.registerVectorizerStartEPCallback(
				[](FunctionPassManager &passes, OptimizationLevel level) {
					if (level != OptimizationLevel::O0)
						passes.addPass(SweepPass());
				});
		} };
}
