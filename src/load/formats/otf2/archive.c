// Opens an OTF2 archive through its library, and reads one location after another.
#include "load/formats/otf2/archive.h"

#include "format/otf2/errors.h"

#include <inttypes.h>
#include <malloc.h>
#include <string.h>

static void find_ranks(struct otf2_archive *archive)
{
	struct map ranks = { 0 };
	for (size_t i = 0; i < archive->definitions.ranks.count; i++)
		map_set(&ranks, archive->definitions.ranks.items[i], 0, i + 1);
	vec_each(location, &archive->definitions.locations)
		if (map_get(&ranks, location->id, 0))
			map_set(&archive->process_ranks, location->process, 0, map_get(&ranks, location->id, 0));
	map_deinit(&ranks);
}

// Each location has a track of the same index. Processes and threads are numbered from 1, since their ids are sparse.
static void read_locations(struct otf2_archive *archive, OTF2_Reader *reader)
{
	const struct otf2_definitions *definitions = &archive->definitions;
	struct timeline *timeline = &archive->timeline;
	struct map pids = { 0 };
	vec_each(location, &definitions->locations)
		OTF2_Reader_SelectLocation(reader, location->id);
	OTF2_Reader_OpenDefFiles(reader);
	OTF2_Reader_OpenEvtFiles(reader);
	for (size_t i = 0; i < definitions->locations.count && !import_has_failed(archive->import); i++) {
		const struct otf2_location *location = &definitions->locations.items[i];
		int64_t pid = map_number(&pids, location->process, 0);
		uint32_t track = timeline_track(timeline, pid, (int64_t)i + 1);
		timeline_name_process(timeline, pid, otf2_process_name(definitions, location->process));
		timeline_name_thread(timeline, track, otf2_string(definitions, location->name));
		otf2_errors_catch();
		if (!location->has_only_metrics && otf2_read_events(archive, reader, location, track) != OTF2_SUCCESS)
			import_cut_short(archive->import, "the events of location %" PRIu64 " break off (%s)",
					 location->id, otf2_errors_first());
	}
	map_deinit(&pids);
}

static void finish(struct otf2_archive *archive)
{
	struct import *import = archive->import;
	timeline_end_slices(&archive->timeline, archive->end_ns);
	if (archive->unopened)
		import_warn(import, "regions that are left but never entered (%" PRIu64 ") are left out",
			    archive->unopened);
	if (archive->defined && archive->undefined)
		import_warn(import,
			    "some locations (%" PRIu64 ") lack the .def file that the others have, so their names and "
			    "times may be wrong",
			    archive->undefined);
	if (archive->samples)
		import_warn(import, "samples (%" PRIu64 ") are left out; of OTF2, taut reads instrumented regions",
			    archive->samples);
	otf2_settle_messages(archive);
	timeline_nest(&archive->timeline, NULL);
	timeline_finish(&archive->timeline);
	otf2_put_messages(archive);
}

void otf2_read(struct import *import)
{
	const char *path = import->input->name;
	const char *suffix = strrchr(path, '.');
	if (!import->has_path || !suffix || strcmp(suffix, ".otf2") != 0) {
		import_fail(import, 0, "name the NAME.otf2 that lies beside NAME.def and the folder NAME",
			    "this is only the anchor of an OTF2 archive, and the rest is found by its path");
		return;
	}
	struct otf2_archive archive = { .import = import, .timeline.import = import, .end_ns = INT64_MIN / 2 };
	otf2_errors_catch();
	// The library does not notice the end of a file, and reads on in its buffer. Zeros there are an error to it,
	// where what an earlier file left behind would pass for events. This has malloc() return zeros.
	mallopt(M_PERTURB, 0xff);
	OTF2_Reader *reader = OTF2_Reader_Open(path);
	if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader) != OTF2_SUCCESS ||
	    otf2_definitions_read(&archive.definitions, reader) != OTF2_SUCCESS)
		import_fail(import, 0, "copy the whole archive again: NAME.otf2, NAME.def and the folder NAME",
			    "cannot read the OTF2 archive's definitions (%s)", otf2_errors_first());
	else if (!archive.definitions.ticks_per_second)
		import_fail(import, 0, "check it with otf2-print -G", "the OTF2 archive does not define its clock");
	if (!import_has_failed(import)) {
		find_ranks(&archive);
		read_locations(&archive, reader);
	}
	if (reader)
		OTF2_Reader_Close(reader);
	mallopt(M_PERTURB, 0);
	finish(&archive);
	otf2_definitions_deinit(&archive.definitions);
	vec_deinit(&archive.calls);
	vec_deinit(&archive.operations);
	map_deinit(&archive.process_ranks);
}
