#include "runtime/launch.h"

#include "runtime/sampler.h"
#include "runtime/sections.h"
#include "runtime/system_call.h"

#include <fcntl.h>
#include <unistd.h>

// After a chroot or a change of user the loader would complain, on the program's standard error, of a library that it
// cannot open. Where the effective user is not the real one it ignores preloads, and nobody would clean up.
static bool can_load_runtime(void)
{
	return system_call(SYS_getuid) == system_call(SYS_geteuid) &&
	       system_call(SYS_getgid) == system_call(SYS_getegid) &&
	       system_call(SYS_faccessat, AT_FDCWD, process.invitation.library_path, R_OK) == 0;
}

static void invite(struct thread *thread, struct launch *launch, enum event_origin origin)
{
	struct invitation invitation = process.invitation;
	launch->room_bytes = preload_size_bytes(launch->environment, invitation.library_path);
	launch->room = pages_create(launch->room_bytes);
	if (!launch->room)
		return;
	invitation.parent = thread_as_parent(thread, origin);
	launch->environment = preload_add(launch->environment, &invitation, launch->room, launch->room_bytes);
}

struct launch launch_prepare(const char *path, bool searches, char *const *environment, enum event_origin origin)
{
	struct launch launch = { .environment = environment };
	struct thread *thread = path ? thread_enter_settled() : NULL;
	if (!thread)
		return launch;
	if (!preload_is_present(environment)) {
		enum entrance entrance = preload_entrance(path, searches ? preload_search_path(environ) : NULL);
		if (entrance == ENTRANCE_OPEN && can_load_runtime())
			invite(thread, &launch, origin);
		else if (entrance != ENTRANCE_MISSING)
			events_note(thread, NOTE_NOT_ENTERED, path);
	}
	if (origin == ORIGIN_EXEC) {
		// A sample that was still on its way would kill the new program, which has no handler yet.
		sampler_pause(thread);
		sections_flush(thread);
		sampler_record_clock(thread);
		events_close_chunk(thread);
	}
	// A vfork child that succeeds leaves the room in its parent's memory.
	if (thread->is_vfork_child) {
		thread->left_room = launch.room;
		thread->left_room_bytes = launch.room_bytes;
	}
	thread_leave(thread);
	return launch;
}

void launch_finish(const struct launch *launch)
{
	pages_destroy(launch->room, launch->room_bytes);
	struct thread *thread = thread_enter();
	if (!thread)
		return;
	thread->left_room = NULL;
	sampler_resume(thread);
	thread_leave(thread);
}
