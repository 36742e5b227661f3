#!/bin/sh
# An upgrade leaves the node running, for a restart in its turn. The data is never deleted.
set -e
if [ "$1" = remove ] && [ -d /run/systemd/system ]; then systemctl disable --now colonnade; fi
