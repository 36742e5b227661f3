#!/usr/bin/env bash
# Starts three local nodes, loads a sample, shows a query, and serves until Ctrl-C.
# Usage: run-cluster.sh BINARY FOLDER FIRST_PORT
set -euo pipefail

binary=$1
folder=$2/$3
addresses=("127.0.0.1:$3" "127.0.0.1:$(($3 + 1))" "127.0.0.1:$(($3 + 2))")
pids=()

stop() {
  trap '' INT TERM HUP
  kill "${pids[@]}" 2>/dev/null || true
  wait
}
trap stop EXIT
trap 'exit 0' INT TERM HUP

fail() {
  echo "$1" >&2
  exit 1
}

request() {
  local answer
  answer=$(curl -sS --noproxy '*' --fail-with-body "$@") || fail "A request failed: $answer"
  echo "$answer"
}

# Its own log tells this node from another program that has the port.
wait_until_ready() {
  local deadline=$((SECONDS + 60)) log=$folder/node$1.log
  until grep -qs 'listening on' "$log" && curl -sf --noproxy '*' -m 5 -o /dev/null "${addresses[$1]}/ready"; do
    for i in "${!pids[@]}"; do
      kill -0 "${pids[i]}" 2>/dev/null ||
        fail "$(tail -n 1 "$folder/node$i.log")"$'\n'"To use other ports: make run PORT=7501"
    done
    ((SECONDS < deadline)) || fail "${addresses[$1]} is not ready after a minute; see $log"
    sleep 0.05
  done
}

mkdir -p "$folder"
peers=$(IFS=, && echo "${addresses[*]}")
for i in "${!addresses[@]}"; do
  : >"$folder/node$i.log"
  "$binary" --peers "$peers" --listen "${addresses[i]}" --data "$folder/node$i" 2>>"$folder/node$i.log" &
  pids+=($!)
done
for i in "${!addresses[@]}"; do wait_until_ready "$i"; done
echo "Three nodes are ready: ${addresses[*]}"

request "${addresses[0]}/v1/sql" -d 'CREATE TABLE IF NOT EXISTS sample_flights
  (date timestamp, delay int, distance int, origin text, destination text)' >/dev/null
if [[ $(request "${addresses[0]}/v1/sql?format=csv&header=false" -d 'SELECT count(*) FROM sample_flights') == 0 ]]; then
  echo "Loading 200,000 invented flights into sample_flights through the first node:"
  "$(dirname "$0")/sample-flights.sh" 200000 | request -T - "${addresses[0]}/v1/load/sample_flights"
fi

query='SELECT origin, count(*) AS flights, round(avg(delay), 1) AS delay FROM sample_flights GROUP BY 1 ORDER BY 2 DESC LIMIT 3'
answer=$(request "${addresses[2]}/v1/sql" -d "$query")
cat <<TEXT

Asking the third node:
  curl ${addresses[2]}/v1/sql -d '$query'
$answer

To connect, use any of the three:
  $binary shell --connect $peers
  curl ${addresses[0]}/v1/sql -d 'SELECT * FROM system.nodes'
  curl ${addresses[0]}/v1/load/TABLE -T FILE.csv

Their process ids are ${pids[*]}. Kill one, and the other two carry on.
Data and logs stay in $folder. Ctrl-C stops the cluster.
TEXT
wait
