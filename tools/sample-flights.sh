#!/usr/bin/env bash
# Prints as many invented flights as asked for, as CSV, and the same ones each time.
set -euo pipefail

awk -v rows="$1" '
  function random() { seed = seed * 16807 % 2147483647; return seed / 2147483647 }
  function airport() { return 1 + int(random() * random() * airports) }
  BEGIN {
    seed = 42
    airports = split("ATL ORD DFW DEN LAX JFK SFO SEA LAS MCO CLT PHX MIA IAH BOS MSP DTW PHL " \
                     "LGA BWI SLC SAN IAD DCA MDW TPA PDX HNL BNA AUS STL SJC MSY RDU SMF SNA", code)
    print "date,delay,distance,origin,destination"
    for (row = 0; row < rows; row++) {
      minute = int(row / rows * 6 * 28 * 1440)
      day = int(minute / 1440)
      from = airport()
      to = (from + airport() % (airports - 1)) % airports + 1
      delay = int(-log(random()) * (15 + from % 7 * 3)) - 15
      printf "2001-%02d-%02d %02d:%02d:00,%d,%d,%s,%s\n", 1 + int(day / 28), 1 + day % 28,
             int(minute / 60) % 24, minute % 60, delay, 150 + from * to * 37 % 2400, code[from], code[to]
    }
  }'
