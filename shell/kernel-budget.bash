# Bash completion for kernel-budget. Commands and options come from its --help; anything else is a file name.

_kernel_budget() {
  local program=$1 current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local commands choices='' word i
  local -a operands=()
  commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')

  # Bash splits --format=json into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    case ${COMP_WORDS[i - 1]} in
      --partial | --quick | --verbose | --no-lines | --hazards | --embed-source | --strict) ;;
      -* | =) continue ;;
    esac
    [[ $word == -* ]] || operands+=("$word")
  done
  COMPREPLY=()
  if ((${#operands[@]} > 0)) && ! grep -qxF -- "${operands[0]}" <<<"$commands"; then
    return # The rest is the compiler's.
  fi
  if [[ ${operands[0]:-} =~ ^(run|profile|compare|tune|blame)$ && $previous == -- ]]; then
    mapfile -t COMPREPLY < <(compgen -c -- "$current")
    return
  elif [[ ${operands[0]:-} =~ ^(run|profile|compare|tune|blame)$ && " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
    return # The rest is that command's.
  fi

  case $previous in
    -f | --format) choices=$("$program" choices format) ;;
    --mode) choices='error warn record off' ;;
    --sort | --metric) choices=$("$program" choices sort) ;;
    --arch) choices='sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120' ;;
    --variant) choices='Debug Release RelWithDebInfo MinSizeRel' ;;
    --against | --budget | --cache | --cupti | -o | --output | --reports) ;;
    *)
      if [[ $current == -* ]]; then
        choices=$("$program" "${operands[@]:0:1}" --help 2>/dev/null |
          sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
      elif ((${#operands[@]} == 0)); then
        choices="$commands nvcc ccache sccache"
      elif [[ ${operands[*]} == baseline ]]; then
        choices='accept tighten prune'
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _kernel_budget kernel-budget
