#!/bin/sh
# Releases an image with nothing but the AWS CLI, and waits for the result.
# Exits 0 if the release succeeded, 1 if it did not, and otherwise if it could not run.
set -eu
[ $# -eq 4 ] || { echo "usage: release.sh APP ENV SERVICE IMAGE" >&2; exit 2; }
service=/holdfast/$1/$2/$3

# Prints one field of a parameter, or nothing if there is no such parameter.
get() { aws ssm get-parameters --names "$service/$1" --query "Parameters[].$2" --output text || exit 2; }
field() { printf '%s\n' "$record" | sed -nE 's/.*"'"$1"'":"(([^"\\]|\\.)*)".*/\1/p'; }

spec=$(get spec Version)
[ -n "$spec" ] || { echo "$service is not deployed in this account and region" >&2; exit 2; }

# Ids can start again, so only what enters the history from now on counts.
seen=$(get history Version)
id=$(aws ssm put-parameter --overwrite --type String --name "$service/desired-image" --value="$4" --query Version --output text) || exit 2
echo "release $id requested" >&2

deadline=$(($(date +%s) + ${TIMEOUT_SECONDS:-3600}))
while :; do
  record=$(get "history:$((${seen:-0} + 1))" Value)
  case $record in
    *"\"release\":$id,"*) break ;;
    ?*) seen=$((${seen:-0} + 1)) ;;
    *)
      [ "$(date +%s)" -lt "$deadline" ] || { echo "release $id has not ended; it was not cancelled" >&2; exit 1; }
      sleep "${POLL_SECONDS:-5}"
      ;;
  esac
done

[ "$(field state)" = succeeded ] || { printf 'release %s %s: %s\n' "$id" "$(field state)" "$(field reason)" >&2; exit 1; }
echo "release $id succeeded: $(field image)"
