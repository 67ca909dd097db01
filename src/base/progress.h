// How far a long job has come. Libraries announce it; the command line decides whether to show it.
#pragma once

// `done` runs from 0 to 1. May be called from any thread, and often.
typedef void progress_listener(const char *activity, double done);

// Call before any job starts. NULL, as at first, shows nothing.
void progress_listen(progress_listener *listener);

void progress_announce(const char *activity, double done);
