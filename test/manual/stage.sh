# shellcheck shell=bash
# What a page's examples take for granted. The test replaces the ports 7400 to 7409 by free ones.

# An answer with an error status fails the example.
curl() {
  local failing=--fail-with-body
  [[ $1 != -f* ]] || failing=--fail
  command curl --silent --noproxy '*' "$failing" "$@"
}

wait_until_ready() {
  until curl -o /dev/null "127.0.0.1:$1/ready"; do
    kill -0 $!
    sleep 0.05
  done
}

connect_to() {
  export PGHOST=127.0.0.1 PGPORT=$1 PGUSER=admin PGDATABASE=main COLONNADE_CONNECT=127.0.0.1:$1
}

files() {
  "$ROOT/tools/sample-flights.sh" 1000 >flights.csv
  cp flights.csv mine.csv
  xz -k flights.csv
  mkdir parts
  head -n 101 flights.csv | tee january.csv parts/1.csv parts/2.csv | gzip >february.csv.gz
}

tables() {
  psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
CREATE TABLE flights (date timestamp, delay int, distance int, origin text, destination text);
\copy flights FROM flights.csv CSV HEADER
CREATE TABLE orders (id bigint PRIMARY KEY, day date, customer int, total numeric(12,2));
INSERT INTO orders SELECT n, date '2024-01-01' + n, n % 3, n * 1.5 FROM generate_series(1, 6) n;
SQL
}

one_node() {
  ./node --listen 127.0.0.1:7400 "$@" &
  wait_until_ready 7400
  connect_to 7400
}

three_nodes() {
  for n in 1 2 3; do
    ./node --peers 127.0.0.1:7401,127.0.0.1:7402,127.0.0.1:7403 \
      --listen "127.0.0.1:$((7400 + n))" --data "d$n" &
  done
  for port in 7401 7402 7403; do wait_until_ready $port; done
  connect_to 7401
}

stop_nodes() {
  for node in $(jobs -p); do kill "$node"; done
  wait
}

make_run() {
  "$ROOT/tools/run-cluster.sh" ./node run 7401 >run.log &
  until grep -qs Ctrl-C run.log; do
    kill -0 $!
    sleep 0.05
  done
}
