#!/bin/sh
# The service is not started: a node's first start founds a cluster, so its peers must be set first.
set -e
getent passwd colonnade >/dev/null ||
  useradd --system --user-group --home-dir /var/lib/colonnade --shell /usr/sbin/nologin colonnade
if [ -d /run/systemd/system ]; then systemctl daemon-reload; fi
