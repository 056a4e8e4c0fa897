# shellcheck shell=bash
# Completion for tilewright. The commands and options come from the program's own help.

_tilewright_list() {
  "$1" list "$2" --json 2>/dev/null | grep -o '"name": *"[^"]*"' | cut -d '"' -f 4
}

_tilewright_files() {
  compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -d -- "$1"; compgen -f -X "!$2" -- "$1")
}

# The kernels or schedules that the files on the command line define.
_tilewright_names() {
  local word
  for word in "${COMP_WORDS[@]}"; do
    [[ $word != *.tw || ! -f $word ]] || sed -n -E "s/^ *$1 +(\w+).*/\1/p" -- "$word"
  done | sort -u
}

_tilewright() {
  local program=${1/#\~/$HOME} current=$2 previous=$3 words
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  case $previous in
    --view) words="loops explicit lowered phases graph steps passes hints memory timeline c assembly" ;;
    --format) words="text json svg png pdf dot" ;;
    --target) # After a comma, the next of a list.
      words=$(_tilewright_list "$program" targets)
      mapfile -t COMPREPLY < <(compgen -P "${current%"${current##*,}"}" -W "$words" -- "${current##*,}")
      return
      ;;
    --after | --pass | --disable-pass | --require-pass) words=$(_tilewright_list "$program" passes) ;;
    --kernel) words=$(_tilewright_names kernel) ;;
    --schedule) words="none $(_tilewright_names 'schedule +\w+ +as')" ;;
    --plugin) _tilewright_files "$current" '*.so' ;;
    list) words="steps intrinsics passes targets" ;;
    *)
      if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -n -E 's/^  ([a-z]+) .*/\1/p')"
      elif [[ $current == -* ]]; then
        words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -E -e '--[a-z-]+')
      elif [[ $previous == -o || $previous == --output || $previous == --depfile ||
        ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
        _tilewright_files "$current" '*'
      else
        _tilewright_files "$current" '*.tw*'
      fi
      ;;
  esac
  [[ -z $words ]] || mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _tilewright tilewright
