#!/bin/sh
# Freezes an environment for a deploy, and lifts that freeze but never anyone else's.
# MARK tells them apart: letters, digits and hyphens, the same for both calls.
set -eu
usage() { echo "usage: HOLDFAST_APP=APP deploy-freeze.sh take|lift ENV MARK" >&2; exit 2; }
[ $# -eq 3 ] || usage

freeze=$(aws ssm get-parameters --names "/holdfast/${HOLDFAST_APP:?}/$2/freeze" --query 'Parameters[].Value' --output text)
case $freeze in
  "" | *'"frozen":false'*) holder=nobody ;;
  *"\"reason\":\"$3\""*) holder=us ;;
  *) holder=another ;;
esac

case $1/$holder in
  take/another | lift/another) printf '%s has a freeze that this deploy did not set, and that stays: %s\n' "$2" "$freeze" >&2 ;;
  take/*) holdfast freeze --env "$2" --wait --reason "$3" ;;
  lift/us) holdfast unfreeze --env "$2" ;;
  lift/nobody) ;;
  *) usage ;;
esac
