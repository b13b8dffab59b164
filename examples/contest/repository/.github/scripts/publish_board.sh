#!/usr/bin/env bash
# Judges what the main branch has gained, and writes the leaderboard and the statements.
#
#   publish_board.sh SITE
#
# Run it in a checkout of the contest's main branch. CONTEST_HOME is the organiser's private folder,
# with contest.json in it. The records stay there, since they hold the hidden cases. All that is
# written to the folder SITE may be published.
set -euo pipefail

if (($# != 1)); then
  echo "usage: $0 SITE" >&2
  exit 2
fi
site=$1
home=${CONTEST_HOME:?set it to the folder that holds contest.json}
entries=${CONTEST_ENTRIES:-entries}
mkdir -p "$site" "$entries" "$home/logs"

# An error of the organiser's may quote a hidden case, and this job's log is public.
: >"$home/logs/publish.log"
kjudge() {
  command "${KJUDGE:-kjudge}" "$@" --contest "$home/contest.json" >>"$home/logs/publish.log" 2>&1
}
trap '(($? == 0)) || echo "see logs/publish.log in the private folder of the contest" >&2' EXIT

# Status 1 only says that some entry is not accepted. After 3, one entry's fault that the judge
# could not place must not keep the others off the board.
status=0
kjudge batch "$entries" --authors top --out "$home/records" --prune || status=$?
((status != 2)) || exit 2
((status != 3)) || echo "some entries were not judged; see logs/publish.log" >&2

kjudge leaderboard "$home/records" --output "$site/index.html"
kjudge leaderboard "$home/records" --output "$site/leaderboard.json"
kjudge list --output "$site/problems.md"
