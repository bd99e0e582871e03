#!/usr/bin/env bash
# The one step of action.yml, which sets the variables.
set -euo pipefail

echo ASSAY_RESTORED=yes >>"$GITHUB_ENV"
case $COMMAND in
  gate)
    printf '%s\n' "$DESCRIPTION" >"$RUNNER_TEMP/description.txt"
    options=(--base "$BASE" --head "$HEAD" --description "$RUNNER_TEMP/description.txt")
    options+=(--markdown "$RUNNER_TEMP/gate.md" --junit assay-gate.xml)
    trap '[[ ! -e $RUNNER_TEMP/gate.md ]] || cat "$RUNNER_TEMP/gate.md" >>"$GITHUB_STEP_SUMMARY"' EXIT
    ;;
  campaign) options=("$FILE" --operator "$OPERATOR") ;;
  *) options=() ;;
esac
[[ -z $POLICY ]] || options+=(--policy "$POLICY")
"$GITHUB_ACTION_PATH/dev" assay "$COMMAND" --record "$RECORD" "${options[@]}"
