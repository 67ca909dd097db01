#include "load/formats/otf2/definitions.h"

enum kind {
	KIND_STRING,
	KIND_NODE,
	KIND_PROCESS,
	KIND_LOCATION,
	KIND_REGION,
	KIND_GROUP,
	KIND_COMMUNICATOR
};

#define DEFINE(definitions, kind, id, list, ...)                                                                       \
	do {                                                                                                           \
		vec_push(&(definitions)->list, __VA_ARGS__);                                                           \
		map_set(&(definitions)->indexes, kind, id, (definitions)->list.count);                                 \
	} while (0)

#define FIND(definitions, kind, id, list)                                                                              \
	(map_get(&(definitions)->indexes, kind, id)                                                                    \
		 ? &(definitions)->list.items[map_get(&(definitions)->indexes, kind, id) - 1]                          \
		 : NULL)

// The library's callbacks have many parameters, and most are of no use here.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static OTF2_CallbackCode on_clock(void *context, uint64_t resolution, uint64_t offset, uint64_t length, uint64_t date)
{
	struct otf2_definitions *definitions = context;
	definitions->ticks_per_second = resolution;
	definitions->zero_ticks = offset;
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef id, const char *text)
{
	struct otf2_definitions *definitions = context;
	map_set(&definitions->indexes, KIND_STRING, id, string_set_index(&definitions->texts, text) + 1);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_node(void *context, OTF2_SystemTreeNodeRef id, OTF2_StringRef name, OTF2_StringRef class,
				 OTF2_SystemTreeNodeRef parent)
{
	map_set(&((struct otf2_definitions *)context)->indexes, KIND_NODE, id, (uint64_t)name + 1);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_process(void *context, OTF2_LocationGroupRef id, OTF2_StringRef name,
				    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
				    OTF2_LocationGroupRef creator)
{
	struct otf2_definitions *definitions = context;
	DEFINE(definitions, KIND_PROCESS, id, processes, (struct otf2_process){ name, node });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef id, OTF2_StringRef name, OTF2_LocationType type,
				     uint64_t event_count, OTF2_LocationGroupRef process)
{
	struct otf2_definitions *definitions = context;
	if (!map_get(&definitions->indexes, KIND_LOCATION, id))
		DEFINE(definitions, KIND_LOCATION, id, locations,
		       (struct otf2_location){ id, name, process, type == OTF2_LOCATION_TYPE_METRIC });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef id, OTF2_StringRef name, OTF2_StringRef mangled,
				   OTF2_StringRef description, OTF2_RegionRole role, OTF2_Paradigm paradigm,
				   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t line, uint32_t last_line)
{
	struct otf2_definitions *definitions = context;
	DEFINE(definitions, KIND_REGION, id, regions, (struct otf2_region){ name, description, file, line });
	return OTF2_CALLBACK_SUCCESS;
}

// EZTrace gives the list of all ranks the same id as a communicator's group, so the two are kept apart by their types.
static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
				  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t count, const uint64_t *members)
{
	struct otf2_definitions *definitions = context;
	if (paradigm != OTF2_PARADIGM_MPI)
		return OTF2_CALLBACK_SUCCESS;
	if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
		definitions->ranks.count = 0;
		for (uint32_t i = 0; i < count; i++)
			vec_push(&definitions->ranks, members[i]);
	} else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
		struct otf2_group group = { .is_self = type == OTF2_GROUP_TYPE_COMM_SELF,
					    .has_world_ranks = flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS };
		for (uint32_t i = 0; i < count; i++) {
			vec_push(&group.members, members[i]);
			map_set(&definitions->places, definitions->groups.count, members[i], i + 1);
		}
		DEFINE(definitions, KIND_GROUP, id, groups, group);
	}
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_intercommunicator(void *context, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef first,
					      OTF2_GroupRef second, OTF2_CommRef parent, OTF2_CommFlag flags)
{
	struct otf2_definitions *definitions = context;
	DEFINE(definitions, KIND_COMMUNICATOR, id, communicators,
	       (struct otf2_communicator){ id, name, { first, second } });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name, OTF2_GroupRef group,
					 OTF2_CommRef parent, OTF2_CommFlag flags)
{
	return on_intercommunicator(context, id, name, group, OTF2_UNDEFINED_GROUP, parent, flags);
}

// NOLINTEND(misc-unused-parameters)

OTF2_ErrorCode otf2_definitions_read(struct otf2_definitions *definitions, OTF2_Reader *reader)
{
	OTF2_GlobalDefReader *global = OTF2_Reader_GetGlobalDefReader(reader);
	if (!global)
		return OTF2_ERROR_FILE_INTERACTION;
	OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
	OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(callbacks, on_clock);
	OTF2_GlobalDefReaderCallbacks_SetStringCallback(callbacks, on_string);
	OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(callbacks, on_node);
	OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(callbacks, on_process);
	OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
	OTF2_GlobalDefReaderCallbacks_SetRegionCallback(callbacks, on_region);
	OTF2_GlobalDefReaderCallbacks_SetGroupCallback(callbacks, on_group);
	OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks, on_communicator);
	OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(callbacks, on_intercommunicator);
	OTF2_Reader_RegisterGlobalDefCallbacks(reader, global, callbacks, definitions);
	OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
	uint64_t count;
	return OTF2_Reader_ReadAllGlobalDefinitions(reader, global, &count);
}

void otf2_definitions_deinit(struct otf2_definitions *definitions)
{
	vec_each(group, &definitions->groups)
		vec_deinit(&group->members);
	vec_deinit(&definitions->locations);
	vec_deinit(&definitions->ranks);
	vec_deinit(&definitions->groups);
	vec_deinit(&definitions->communicators);
	vec_deinit(&definitions->regions);
	vec_deinit(&definitions->processes);
	string_set_deinit(&definitions->texts);
	map_deinit(&definitions->indexes);
	map_deinit(&definitions->places);
}

const char *otf2_string(const struct otf2_definitions *definitions, OTF2_StringRef id)
{
	char *const *text = FIND(definitions, KIND_STRING, id, texts.texts);
	return text ? *text : "";
}

const char *otf2_process_name(const struct otf2_definitions *definitions, OTF2_LocationGroupRef id)
{
	const struct otf2_process *process = FIND(definitions, KIND_PROCESS, id, processes);
	return process ? otf2_string(definitions, process->name) : "";
}

const char *otf2_process_host(const struct otf2_definitions *definitions, OTF2_LocationGroupRef id)
{
	const struct otf2_process *process = FIND(definitions, KIND_PROCESS, id, processes);
	uint64_t name = process ? map_get(&definitions->indexes, KIND_NODE, process->node) : 0;
	return name ? otf2_string(definitions, (OTF2_StringRef)(name - 1)) : "";
}

const struct otf2_region *otf2_region(const struct otf2_definitions *definitions, OTF2_RegionRef id)
{
	return FIND(definitions, KIND_REGION, id, regions);
}

const struct otf2_communicator *otf2_communicator(const struct otf2_definitions *definitions, OTF2_CommRef id)
{
	return FIND(definitions, KIND_COMMUNICATOR, id, communicators);
}

bool otf2_membership(const struct otf2_definitions *definitions, const struct otf2_communicator *communicator,
		     uint32_t rank, struct otf2_membership *membership)
{
	const struct otf2_group *groups[2] = { FIND(definitions, KIND_GROUP, communicator->groups[0], groups),
					       FIND(definitions, KIND_GROUP, communicator->groups[1], groups) };
	if (!groups[0])
		return false;
	*membership = (struct otf2_membership){ 0, 1, groups[0] };
	for (size_t side = 0; side < 2 && groups[side] && !groups[0]->is_self; side++) {
		uint64_t place =
			map_get(&definitions->places, (uint64_t)(groups[side] - definitions->groups.items), rank);
		if (!place)
			continue;
		membership->number = (uint32_t)(place - 1 + side * groups[0]->members.count);
		membership->size = (uint32_t)(groups[0]->members.count + (groups[1] ? groups[1]->members.count : 0));
		membership->peers = groups[1] ? groups[!side] : groups[0];
		return true;
	}
	return groups[0]->is_self;
}
