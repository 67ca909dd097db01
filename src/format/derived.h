// In an export, this marks what is no code of the program's: threads' states and the critical path. taut's readers skip
// it.
#pragma once

#define DERIVED_MARK "taut.derived"
