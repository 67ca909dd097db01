// Acts out a small parallel program on an ideal machine, and gives the trace that recording it would: for behaviour
// that takes too many events to write by hand. Each line of a script is a thread, and the first is the main one:
//
//	main: spawn, repeat 20, work parse 1ms, put jobs 4, end, close jobs, join
//	worker*2: serve jobs, work compress;deflate 5ms, end
//
// "worker*2" makes the threads worker1 and worker2, which both start in the function worker. Threads are numbered in
// the order of the script. Every thread has a core, and a sample is taken for each millisecond of its work. A record
// takes a tenth of a microsecond, so results lie within a hair of what round numbers would give.
//
//	spawn [NAME], join [NAME]         The threads with that name or start routine; else all the others.
//	work STACK TIME                   On a core. The frames are beneath the thread's start routine.
//	sleep FUNCTION TIME               Also `input FUNCTION TIME`, which reads the unrecorded pipe "input".
//	lock L, share L, unlock L         A mutex, or a read-write lock if its name begins with "rw".
//	put Q [ROOM], take Q, close Q     A mutex with two conditions. There is no bound without ROOM.
//	post S, pend S                    A semaphore.
//	wake F, await F                   The same from atomics and a futex, so seen only when it blocks.
//	write P BYTES, read P BYTES       A pipe that holds 65,536.
//	barrier B PARTIES
//	enter R, leave R                  A region.
//	set FLAG                          Leaves no record.
//	repeat N ... end
//	serve Q ... end                   Takes from the queue until it is closed and empty.
//	draw L N ... end                  Draws one of N tickets under the mutex, until there are none.
//	until FLAG ... end
#pragma once

// The trace as text, for the caller to free. A mistake in the script, or a deadlock, fails the test.
char *scene_trace(const char *script);
