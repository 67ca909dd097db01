// The page's bundled script and style sheet, which are part of the program.
#pragma once

extern const char viewer_script[], viewer_style[];
