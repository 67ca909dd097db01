// Shows what base/progress.h announces on the last line of a terminal, once the work has taken a second.
#pragma once

// Does nothing unless standard error is a terminal. To stop again, as for --quiet, call progress_listen(NULL).
void progress_line_start(void);

// Call before printing anything. The line comes back only if the work goes on for another second.
void progress_line_clear(void);
