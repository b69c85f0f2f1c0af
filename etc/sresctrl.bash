# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion for sresctrl. It knows what the command's --help tells it.

# _sresctrl_offer CURRENT COMPGEN_OPTION...
_sresctrl_offer() {
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_sresctrl() {
	local program=$1 current=$2 previous=$3 help

	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_sresctrl_offer "$current" -W "--help --version $("$program" --help 2>/dev/null |
			sed -En '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')"
		return
	fi
	help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0

	# Bash makes three words of --root=DIR.
	[[ $current != = ]] || current=''
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $previous == --* && $help =~ $'\n  '"$previous"=([^ ]+) ]]; then
		case ${BASH_REMATCH[1]} in
		DIR) compopt -o dirnames 2>/dev/null ;;
		FILE) compopt -o default 2>/dev/null ;;
		USER) _sresctrl_offer "$current" -u ;;
		*'|'*) _sresctrl_offer "$current" -W "${BASH_REMATCH[1]//|/ }" ;;
		esac
	elif [[ $current == -* ]]; then
		_sresctrl_offer "$current" -W "--help $(sed -En 's/^  (--[a-z-]+).*/\1/p' <<<"$help")"
	elif [[ ${help%%$'\n'*} =~ [a-z]+(\|[a-z]+)+ ]]; then
		_sresctrl_offer "$current" -W "${BASH_REMATCH[0]//|/ }"
	elif [[ ${help%%$'\n'*} == *FILE* ]]; then
		compopt -o default 2>/dev/null
	fi
	return 0
}

complete -F _sresctrl sresctrl
