#compdef taut
# Commands and options come from `taut help --words`. Anything else is a file's name, or after -- another command line.
local -a about choices
local -i dashes=${words[(i)--]}
if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi
if ((CURRENT > 2)) && [[ $words[2] != help ]]; then
	if [[ $PREFIX != -* ]]; then
		_files
		return
	fi
	about=($words[2])
fi
choices=(${(f)"$(${(Q)words[1]} help --words $about 2>/dev/null | tr '\t' :)"})
_describe taut choices
