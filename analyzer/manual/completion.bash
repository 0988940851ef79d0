# Bash completion for tranalyze. It learns commands and options from the program's --help.

# Offers the lines of standard input that begin with what was typed.
_tranalyze_offer() {
    local line
    while IFS= read -r line; do
        [[ $line == "$1"* ]] && COMPREPLY+=("$line")
    done
    return 0
}

# Only from a database that exists: building one could take long.
_tranalyze_offer_functions() {
    local program=$1 typed=$2 word name database=trace.db
    for word in "${COMP_WORDS[@]:1}"; do
        [[ -f ${word%.*}.db ]] && database=${word%.*}.db
    done
    [[ -f $database ]] || return 0
    # Readline breaks words at colons, and replaces only the last part.
    local whole=${COMP_LINE:0:COMP_POINT}
    whole=${whole##*[ =]}
    while IFS= read -r name; do
        [[ $name == "$whole"* ]] || continue
        printf -v name %q "${name#"${whole%"$typed"}"}"
        COMPREPLY+=("$name")
    done < <("$program" sql --csv 'SELECT DISTINCT name FROM function_stats' "$database" \
        2>/dev/null | sed -E '1d; s/^"(.*)"$/\1/')
}

_tranalyze() {
    local program=${1/#\~\//$HOME/} typed=$2 previous=$3 command=${COMP_WORDS[1]} help
    COMPREPLY=()
    if [[ $typed != -* && ($COMP_CWORD == 1 || $command == help) ]]; then
        _tranalyze_offer "$typed" < <("$program" --help |
            sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p; $a help')
        [[ $command == help ]] || _tranalyze_offer "$typed" < <(compgen -f -- "$typed")
        compopt -o filenames 2>/dev/null
        return 0
    fi
    if ((COMP_CWORD == 1)); then
        _tranalyze_offer "$typed" < <(printf '%s\n' --help --version)
        return 0
    fi
    # After "--" stands another program's command line.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return 0

    [[ $command == -* ]] && command=FILE
    help=$("$program" help "$command" 2>/dev/null)
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    local value='' option_line="  (-., )?$previous(=|, --[a-z-]+=)([A-Z]+)"
    [[ $previous =~ ^-[a-z-]+$ && $help =~ $option_line ]] && value=${BASH_REMATCH[3]}
    # What stands before this word, which may be a qualified name.
    local before=${COMP_LINE:0:COMP_POINT}
    before=${before% *}
    if [[ $typed == -* && -z $value ]]; then
        _tranalyze_offer "$typed" < <(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
    elif [[ $value == F || $value == GLOB ]] ||
        [[ -z $value && $help =~ \]\ (F|FUNCTION)\  && ($before == *" $command" || $previous == -*) ]]; then
        _tranalyze_offer_functions "$program" "$typed"
    fi
    return 0
}

complete -o default -F _tranalyze tranalyze
