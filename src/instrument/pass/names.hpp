// Names and lines as the source has them, from the debug information.
#pragma once

#include "versions.hpp"

// A marker of a variable's lifetime, or a conversion that only those use.
inline bool only_marks_life(const User *user)
{
	auto *marker = dyn_cast<Instruction>(user);
	return marker &&
	       (marker->isLifetimeStartOrEnd() || (isa<BitCastInst>(user) && onlyUsedByLifetimeMarkers(user)));
}

// Where the function itself has the instruction, even if that came from a library function that was inlined.
inline const DILocation *own_location(const Instruction *instruction)
{
	const DILocation *location = instruction->getDebugLoc();
	while (location && location->getInlinedAt())
		location = location->getInlinedAt();
	return location;
}

inline unsigned line_of(const Instruction *instruction)
{
	const DILocation *location = own_location(instruction);
	return location ? location->getLine() : 0;
}

inline std::string path_of(const DIFile *file)
{
	if (!file)
		return "";
	StringRef name = file->getFilename();
	name.consume_front("./");
	return name.starts_with("/") ? name.str() : (file->getDirectory() + "/" + name).str();
}

// Without its parameters.
inline std::string readable_name(StringRef symbol)
{
	std::string name = symbol.ltrim('\1').str();
	ItaniumPartialDemangler demangler;
	char *text = symbol.starts_with("_Z") && !demangler.partialDemangle(name.c_str())
			     ? demangler.getFunctionName(nullptr, nullptr)
			     : nullptr;
	if (text)
		name = text;
	free(text);
	return name;
}

// Of the variable that the programmer declared there, or null.
inline DbgDeclareInst *declaration_of(Value *storage)
{
	auto *local = storage->isUsedByMetadata() ? LocalAsMetadata::getIfExists(storage) : nullptr;
	auto *wrapped = local ? MetadataAsValue::getIfExists(storage->getContext(), local) : nullptr;
	if (wrapped)
		for (User *user : wrapped->users())
			if (auto *declaration = dyn_cast<DbgDeclareInst>(user);
			    declaration && !declaration->getDebugLoc().getInlinedAt())
				return declaration;
	return nullptr;
}

inline const DIVariable *variable_of(Value *storage)
{
	SmallVector<DIGlobalVariableExpression *, 1> globals;
	if (auto *global = dyn_cast<GlobalVariable>(storage))
		global->getDebugInfo(globals);
	if (!globals.empty())
		return globals[0]->getVariable();
	DbgDeclareInst *declaration = declaration_of(storage);
	return declaration ? declaration->getVariable() : nullptr;
}

// Without typedefs, qualifiers and array bounds.
inline const DIType *element_type(const DIType *type)
{
	while (type) {
		if (type->getTag() == dwarf::DW_TAG_array_type)
			type = cast<DICompositeType>(type)->getBaseType();
		else if (isa<DIDerivedType>(type) && !type->getSizeInBits())
			type = cast<DIDerivedType>(type)->getBaseType();
		else
			break;
	}
	return type;
}

inline bool is_record(const DIType *type)
{
	type = element_type(type);
	return isa_and_nonnull<DICompositeType>(type) && type->getTag() != dwarf::DW_TAG_enumeration_type;
}

inline bool is_errno(const Value *address)
{
	auto *call = dyn_cast<CallBase>(address);
	return call && call->getCalledFunction() && call->getCalledFunction()->getName() == "__errno_location";
}

// Whether the same code would reach other memory in another thread.
inline bool is_per_thread(Value *address)
{
	Value *object = without_thread(getUnderlyingObject(address, 0));
	auto *global = dyn_cast<GlobalVariable>(object);
	return global ? global->isThreadLocal() && !global->isConstant() : is_errno(object);
}

// What an address points to.
struct Designation {
	std::string name, field;
	const DIType *type = nullptr;
	bool is_indirect = false, is_deep = false, is_indexed = false;
	bool ends_in_pointer = false, is_wrapped = false, is_reference = false;

	void follow_pointer()
	{
		auto *pointer = dyn_cast_or_null<DIDerivedType>(element_type(type));
		type = pointer ? pointer->getBaseType() : nullptr;
		ends_in_pointer = pointer && pointer->getTag() == dwarf::DW_TAG_pointer_type;
		is_reference = pointer && pointer->getTag() == dwarf::DW_TAG_reference_type;
		is_deep = is_indirect || is_indexed || is_wrapped;
		is_indirect = true;
		is_indexed = false;
		field.clear();
	}

	void select_field(uint64_t offset_bits)
	{
		auto *record = dyn_cast_or_null<DICompositeType>(element_type(type));
		type = nullptr;
		for (const DINode *node : record ? record->getElements() : DINodeArray()) {
			auto *member = dyn_cast<DIDerivedType>(node);
			if (!member || member->isStaticMember() || member->getOffsetInBits() != offset_bits)
				continue;
			type = member->getBaseType();
			StringRef text = member->getName();
			// The insides of the C++ library's containers mean nothing to their user.
			is_wrapped |= text.starts_with("_M_") || text.starts_with("__");
			if (text.empty() || text.starts_with("_M_") || text.starts_with("__"))
				continue;
			name += (is_indexed ? "[]." : ends_in_pointer ? "->" : ".") + text.str();
			field = (record->getName() + "." + text).str();
			is_indexed = ends_in_pointer = false;
			return;
		}
	}

	// From LLVM 15 on, a global and its first member have one constant for an address. Only the use tells them
	// apart.
	void narrow_to(Type *used, const Value *address, const DataLayout &layout)
	{
		while (used->isArrayTy())
			used = used->getArrayElementType();
		for (const DIType *record; isa<Constant>(address) && (record = element_type(type)); select_field(0))
			if ((record->getTag() != dwarf::DW_TAG_structure_type &&
			     record->getTag() != dwarf::DW_TAG_class_type) ||
			    (used->isStructTy() && layout.getTypeAllocSizeInBits(used) == record->getSizeInBits()))
				return;
	}
};

inline Designation designate(Value *address, const DataLayout &layout, unsigned depth = 0)
{
	Designation result;
	address = without_thread(address);
	if (const DIVariable *variable = variable_of(address)) {
		result.name = variable->getName().str();
		result.type = variable->getType();
	} else if (isa<GlobalVariable>(address)) {
		result.name = demangle(address->getName().str());
	} else if (is_errno(address)) {
		result.name = "errno";
	} else if (depth > 16) {
		return result;
	} else if (auto *load = dyn_cast<LoadInst>(address)) {
		result = designate(load->getPointerOperand(), layout, depth + 1);
		result.narrow_to(load->getType(), load->getPointerOperand(), layout);
		result.follow_pointer();
	} else if (auto *step = dyn_cast<GEPOperator>(address)) {
		result = designate(step->getPointerOperand(), layout, depth + 1);
		if (!step->getSourceElementType()->isIntegerTy(8))
			result.narrow_to(step->getSourceElementType(), step->getPointerOperand(), layout);
		for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
			auto *constant = dyn_cast<ConstantInt>(index.getOperand());
			if (StructType *record = index.getStructTypeOrNull())
				result.select_field(layout.getStructLayout(record)->getElementOffsetInBits(
					constant->getZExtValue()));
			else
				result.is_indexed |= !constant || !constant->isZero();
		}
	} else if (auto *conversion = dyn_cast<BitCastOperator>(address)) {
		result = designate(conversion->getOperand(0), layout, depth + 1);
	} else if (auto *call = dyn_cast<CallBase>(address); call && call->getCalledFunction()) {
		result.name = readable_name(call->getCalledFunction()->getName()) + "()";
		result.is_indirect = result.ends_in_pointer = true;
	}
	return result;
}
