#!/usr/bin/env bash
# Installs the Debian packages listed in a file, one a line, if any is missing. Where that is not
# possible, it names them.
set -euo pipefail

mapfile -t wanted <"$1"

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
  echo "This is not Debian. The build needs your system's equivalents of: ${wanted[*]}" >&2
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Missing packages. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo "${as_root[@]}")
fi

# Several of make's jobs may come here at once, and `apt-get update` waits for nobody.
exec 9<"$0"
flock 9
echo "Installing: ${missing[*]}"
apt=("${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=600)
if ! { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; } >/dev/null; then
  echo "Could not install these packages: ${missing[*]}" >&2
  exit 1
fi
