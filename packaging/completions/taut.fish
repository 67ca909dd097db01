# Commands and options come from `taut help --words`. Anything else is a file's name.
function __taut_words
    set -l words (commandline -opc)
    contains -- -- $words; and return
    if test (count $words) -eq 1; or test "$words[2]" = help
        $words[1] help --words
    else if string match -q -- '-*' (commandline -ct)
        $words[1] help --words $words[2] 2>/dev/null
    end
end

complete -c taut -a '(__taut_words)'
complete -c taut -n __fish_is_first_arg -f
