#compdef replank
# Completion for replank, in bash and zsh. Source this file, or put it on zsh's fpath as _replank.
#
# `replank __complete WORD...` prints a candidate on each line, as Cobra does, and then `:0` if file names fit or `:4` if not.
# Neither the typed words nor the candidates are ever evaluated.

_complete_replank() {
    local line=${COMP_LINE:0:${COMP_POINT:-${#COMP_LINE}}} words=() word flag='' reply
    # bash splits words at = and : too, so join the pieces that no blank stands between.
    for word in "${COMP_WORDS[@]:0:$((COMP_CWORD + 1))}"; do
        if [[ $line == [[:blank:]]* || ${#words[@]} == 0 ]]; then
            words+=('')
            line=${line#"${line%%[![:blank:]]*}"}
        fi
        words[${#words[@]}-1]+=${line:0:${#word}}
        line=${line:${#word}}
    done
    word=${words[${#words[@]}-1]//[\"\']/}
    [[ $word != -*=* ]] || flag=${word%%=*}=
    # bash replaces only the last piece, which is $2.
    local kept=${word%"${2-$word}"}
    COMPREPLY=()
    while IFS= read -r reply; do
        case $reply in
            :0) compopt -o default 2>/dev/null ;;
            :*) ;;
            *) reply=$flag$reply && COMPREPLY+=("${reply#"$kept"}") ;;
        esac
    done < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" </dev/null 2>/dev/null)
    return 0
}

_replank() {
    local -a replies
    replies=(${(f)"$("${words[1]/#\~/$HOME}" __complete "${(@)words[2,CURRENT-1]}" "$PREFIX" </dev/null 2>/dev/null)"})
    compset -P 1 '-*='
    if [[ ${replies[-1]-} == :0 ]]; then
        _files
    else
        compadd -- "${(@)replies[1,-2]}"
    fi
}

if [ -z "${ZSH_VERSION-}" ]; then
    # The bash of macOS has no compopt, and so offers file names wherever there is nothing else.
    if type compopt >/dev/null 2>&1; then
        complete -F _complete_replank replank
    else
        complete -F _complete_replank -o default replank
    fi
elif [ "${funcstack[1]-}" = _replank ]; then
    _replank
else
    type compdef >/dev/null || { autoload -U compinit && compinit; }
    compdef _replank replank
fi
