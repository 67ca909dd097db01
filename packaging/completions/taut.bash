# Commands and options come from `taut help --words`. Anything else is a file's name, or after -- another command line.
_taut() {
	local word=${COMP_WORDS[COMP_CWORD]} i
	COMPREPLY=()
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		declare -F _command_offset >/dev/null && _command_offset $((i + 1))
		return 0
	done
	local about=()
	if [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != help ]]; then
		[[ $word == -* ]] || return 0
		about=("${COMP_WORDS[1]}")
	fi
	mapfile -t COMPREPLY < <(compgen -W "$("$1" help --words "${about[@]}" 2>/dev/null | cut -f 1)" -- "$word")
}
complete -o default -o bashdefault -F _taut taut
