# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion for sresctrl. It knows what the command's --help tells it.

# _sresctrl_offer CURRENT COMPGEN_OPTION...
_sresctrl_offer() {
	mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

_sresctrl() {
	local program=$1 current=$2 previous=$3 help commands words=()

	COMPREPLY=()
	# Down to the last command that stands before the cursor.
	while :; do
		help=$("$program" "${words[@]}" --help 2>/dev/null) || return 0
		commands=$(sed -En '/^Commands.*:$/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help")
		[[ $commands ]] || break
		if ((COMP_CWORD == ${#words[@]} + 1)); then
			((${#words[@]})) || commands+=' --version'
			_sresctrl_offer "$current" -W "--help $commands"
			return
		fi
		words+=("${COMP_WORDS[${#words[@]} + 1]}")
		[[ ${words[-1]} != -* ]] || return 0
	done

	# Bash makes three words of --root=DIR.
	[[ $current != = ]] || current=''
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if [[ $previous == --* && $help =~ ' '"$previous"=([^ ]+) ]]; then
		case ${BASH_REMATCH[1]} in
		DIR) compopt -o dirnames 2>/dev/null ;;
		FILE) compopt -o default 2>/dev/null ;;
		USER*) _sresctrl_offer "$current" -u ;;
		esac
	elif [[ $current == -* ]]; then
		_sresctrl_offer "$current" -W "$(sed -En 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
	elif [[ ${help%%$'\n'*} == *FILE* ]]; then
		compopt -o default 2>/dev/null
	fi
	return 0
}

complete -F _sresctrl sresctrl
