#!/bin/bash
# The GitHub Action's one step; action.yml describes its inputs. It needs no token, so it works for forks.
set -euo pipefail

finish() {
  echo "status=$1" >>"$GITHUB_OUTPUT"
  exit "$1"
}

give_up() {
  echo "::error title=kernel-budget::$1"
  printf '### kernel-budget: could not tell\n\n%s\n' "$1" >>"$GITHUB_STEP_SUMMARY"
  finish 2
}

command -v "$INPUT_PROGRAM" >/dev/null || give_up "The program was not found. Install it first, or set 'program'."

arguments=()
[[ -z $INPUT_BUDGET ]] || arguments+=(--budget "$INPUT_BUDGET")
reports=$(mktemp -d "$RUNNER_TEMP/kernel-budget.XXXXXX")
status=0

if [[ -n $INPUT_COMMAND ]]; then
  [[ -n $INPUT_REV ]] || give_up "'command' needs 'rev', the revision to time it against."
  "$INPUT_PROGRAM" compare "${arguments[@]}" --rev "$INPUT_REV" --build "$INPUT_BUILD" --reports "$reports" \
    --time-limit "$INPUT_TIME_LIMIT" -- sh -c "$INPUT_COMMAND" || status=$?
  [[ -s $reports/compare.md ]] || give_up "The command could not be timed. This step's log says why."
  cat "$reports/compare.md" >>"$GITHUB_STEP_SUMMARY"
  echo "reports=$reports" >>"$GITHUB_OUTPUT"
  finish "$status"
fi

case $INPUT_PARTIAL in
  true) arguments+=(--partial) ;;
  false) ;;
  *) give_up "'partial' should be true or false." ;;
esac
arguments+=(--)
while read -r input; do
  [[ -z $input ]] || arguments+=("$input")
done <<<"$INPUT_INPUTS"

"$INPUT_PROGRAM" check --format json -o "$reports/kernels.json" "${arguments[@]}" || status=$?
[[ -s $reports/kernels.json ]] || give_up "The check did not run. This step's log says why."

for report in markdown:summary.md sarif:kernels.sarif html:kernels.html github:annotations; do
  file=$reports/${report#*:}
  # Each run gives the same status and the same summary.
  log=$("$INPUT_PROGRAM" check --format "${report%:*}" -o "$file" "${arguments[@]}" 2>&1) || true
  if [[ ! -f $file ]]; then
    echo "$log" >&2
    give_up "The ${report%:*} report could not be written."
  fi
done
cat "$reports/annotations"
rm "$reports/annotations"
cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"
echo "reports=$reports" >>"$GITHUB_OUTPUT"

# A base that cannot be read fails nothing: the answer is then unknown, and no job is skipped.
answers=(same changed unknown)
answer=2
if [[ -n $INPUT_BASE ]]; then
  answer=0
  "$INPUT_PROGRAM" diff --code --format markdown -o "$reports/diff.md" -- "$INPUT_BASE" "$reports/kernels.json" || answer=$?
  if [[ -f $reports/diff.md ]]; then
    printf '\n' | cat - "$reports/diff.md" >>"$GITHUB_STEP_SUMMARY"
  else
    echo "::warning title=kernel-budget::The base could not be compared. This step's log says why."
  fi
fi
echo "code=${answers[answer]:-unknown}" >>"$GITHUB_OUTPUT"
finish "$status"
