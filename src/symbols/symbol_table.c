#include "symbols/symbol_table.h"

#include "base/map.h"
#include "base/memory.h"
#include "symbols/instruction.h"

#include <limits.h>
#include <string.h>

struct symbol_table {
	const struct binary *binary;
	Elf_Data *symbols;
	size_t names_section;
};

static struct symbol_table open_table(const struct binary *binary, unsigned section_type)
{
	GElf_Shdr header = { 0 };
	Elf_Scn *section = image_next_section(binary, NULL, section_type, &header);
	return (struct symbol_table){ binary, elf_getdata(section, NULL), header.sh_link };
}

// NULL if it is empty or unreadable.
static const char *name_of(const struct symbol_table *table, const GElf_Sym *symbol)
{
	const char *name = elf_strptr(table->binary->elf, table->names_section, symbol->st_name);
	return name && *name ? name : NULL;
}

// Among aliases, the lowest is the one that callers write: "nanosleep" before "__nanosleep", "free" before "cfree".
static unsigned rank_of(const GElf_Sym *symbol, const char *name)
{
	enum {
		STEP = 1 << 12
	};
	size_t underscores = strspn(name, "_");
	size_t length = strcspn(name, "@");
	unsigned rank =
		(underscores < 8 ? (unsigned)underscores : 8) * 2 + (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);
	return rank * STEP + (length < STEP ? (unsigned)length : STEP - 1);
}

static void offer(struct place *place, uint64_t start, const char *name, unsigned rank)
{
	// Where one symbol lies inside another, it says more.
	if (place->symbol && (start != place->start ? start < place->start : rank >= place->symbol_rank))
		return;
	place->start = start;
	place->symbol = name;
	place->symbol_rank = rank;
}

// The vDSO's exported functions are often a single jump to a nameless one, which is then the same function.
static uint64_t follow_jump(const struct binary *binary, uint64_t elf_address)
{
	struct instruction first = instruction_at(binary, elf_address);
	if (first.effect == EFFECT_COMPUTE && !first.written)
		first = instruction_at(binary, elf_address + first.size_bytes); // A landing pad.
	return first.effect == EFFECT_JUMP ? first.target : elf_address;
}

static void offer_at_start(const struct symbol_table *table, const GElf_Sym *symbol, uint64_t start, place_vec *places)
{
	place_each_within(place, places, start, UINT64_MAX) {
		const char *name = place->start == start ? name_of(table, symbol) : NULL;
		if (!name || *name == '$') // AArch64 marks code and data with "$x" and "$d".
			return;
		offer(place, start, name, UINT_MAX / 2 + rank_of(symbol, name));
	}
}

static void name_places(const struct binary *binary, unsigned section_type, bool wants_functions, place_vec *places)
{
	struct symbol_table table = open_table(binary, section_type);
	bool is_vdso = strcmp(binary->path, VDSO_PATH) == 0;
	GElf_Sym symbol;
	for (int i = 0; places->count && gelf_getsym(table.symbols, i, &symbol); i++) {
		unsigned type = GELF_ST_TYPE(symbol.st_info);
		bool is_code = type == STT_FUNC || type == STT_NOTYPE || type == STT_GNU_IFUNC;
		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS ||
		    (wants_functions ? !is_code : type != STT_OBJECT))
			continue;
		if (wants_functions && (!symbol.st_size || is_vdso))
			offer_at_start(&table, &symbol,
				       is_vdso ? follow_jump(binary, symbol.st_value) : symbol.st_value, places);
		const char *name = NULL;
		unsigned rank = 0;
		place_each_within(place, places, symbol.st_value, symbol.st_value + symbol.st_size) {
			if (!name && (name = name_of(&table, &symbol)))
				rank = rank_of(&symbol, name);
			if (name)
				offer(place, symbol.st_value, name, rank);
		}
	}
}

void symbol_table_name_functions(const struct binary *binary, place_vec *places)
{
	name_places(binary, SHT_DYNSYM, true, places);
	name_places(binary, SHT_SYMTAB, true, places);
}

void symbol_table_name_variables(const struct binary *binary, place_vec *places)
{
	name_places(binary, SHT_DYNSYM, false, places);
	name_places(binary, SHT_SYMTAB, false, places);
}

static uint64_t address_in(struct symbol_table table, const char *name)
{
	GElf_Sym symbol;
	for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
		const char *found = name_of(&table, &symbol);
		if (found && symbol.st_shndx != SHN_UNDEF && strcmp(found, name) == 0)
			return symbol.st_value;
	}
	return 0;
}

uint64_t symbol_table_address(const struct binary *binary, const char *name)
{
	return address_in(open_table(binary, SHT_DYNSYM), name);
}

uint64_t symbol_table_own_address(const struct binary *binary, const char *name)
{
	return address_in(open_table(binary, SHT_SYMTAB), name);
}

// From each slot of the GOT to the number of its dynamic symbol.
static void map_slots(const struct binary *binary, struct map *slots)
{
	GElf_Shdr header;
	GElf_Rela relocation;
	for (Elf_Scn *section = NULL; (section = image_next_section(binary, section, SHT_RELA, &header));) {
		Elf_Data *data = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;
		for (int i = 0; gelf_getrela(data, i, &relocation); i++)
			if (GELF_R_SYM(relocation.r_info))
				map_set(slots, relocation.r_offset, 0, GELF_R_SYM(relocation.r_info));
	}
}

void symbol_table_name_stubs(const struct binary *binary, place_vec *places)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got" };
	struct symbol_table table = open_table(binary, SHT_DYNSYM);
	struct map slots = { 0 };
	bool has_slots = false;
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		GElf_Shdr header;
		if (!image_section(binary, sections[i], &header))
			continue;
		// mold states no size, and its .plt.got has bare jumps.
		bool is_bare = !header.sh_entsize && instruction_at(binary, header.sh_addr).slot &&
			       instruction_at(binary, header.sh_addr + 8).slot;
		uint64_t stub_bytes = header.sh_entsize == 8 || is_bare ? 8 : 16;
		place_each_within(place, places, header.sh_addr, header.sh_addr + header.sh_size) {
			if (!has_slots)
				map_slots(binary, &slots);
			has_slots = true;
			place->start = place->elf_address - (place->elf_address - header.sh_addr) % stub_bytes;
			uint64_t number = map_get(&slots, instruction_stub_slot(binary, place->start, stub_bytes), 0);
			GElf_Sym symbol;
			place->symbol =
				gelf_getsym(table.symbols, (int)number, &symbol) ? name_of(&table, &symbol) : NULL;
			place->is_stub = true;
		}
	}
	map_deinit(&slots);
}
