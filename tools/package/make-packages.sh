#!/usr/bin/env bash
# Makes a tarball and a .deb in OUTPUT. Usage: make-packages.sh BINARY OUTPUT
set -euo pipefail
umask 022

binary=$1 output=$2 here=$(dirname "$0")
release=$(sed -n 's/.*kRelease = "\(.*\)";/\1/p' node/release.cc)
architecture=$(dpkg --print-architecture)
name=colonnade-$release-$architecture
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Debian has no static form of some libraries, so those lie beside the program.
program=$stage/$name
install -D -m 755 "$binary" "$program/node"
strip --strip-debug "$program/node"
ldd "$binary" | awk '$2 == "=>" && $1 !~ /^lib[cm]\.so/ { print $1, $3 }' |
  while read -r library path; do install -D -m 644 "$path" "$program/lib/$library"; done
cp -r README.md docs "$program"
mkdir "$program/licenses"
xargs <"$here/licensed.txt" -I{} cp /usr/share/doc/{}/copyright "$program/licenses/{}"
for license in node/console/node_modules/{@codemirror/view,uplot}/LICENSE; do
  cp "$license" "$program/licenses/$(basename "$(dirname "$license")").txt"
done
tar -C "$stage" --owner=0 --group=0 -czf "$output/$name.tar.gz" "$name"

root=$stage/root
mkdir -p "$root"/usr/{bin,lib/colonnade,share/doc/colonnade}
mv "$program"/{node,lib} "$root/usr/lib/colonnade"
mv "$program"/* "$root/usr/share/doc/colonnade"
ln -s ../lib/colonnade/node "$root/usr/bin/colonnade"
install -D -m 644 "$here/colonnade.service" "$root/lib/systemd/system/colonnade.service"
install -D -m 640 "$here/default" "$root/etc/default/colonnade"
for script in postinst prerm; do install -D -m 755 "$here/$script.sh" "$root/DEBIAN/$script"; done
echo /etc/default/colonnade >"$root/DEBIAN/conffiles"
cat >"$root/DEBIAN/control" <<CONTROL
Package: colonnade
Version: $release
Architecture: $architecture
Maintainer: Colonnade
Depends: libc6 (>= 2.36), passwd, tzdata
Section: database
Priority: optional
Description: analytical SQL database
 A replicated, self-healing column store with transactions, which speaks
 HTTP/JSON and PostgreSQL's protocol.
CONTROL
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output/colonnade_${release}_$architecture.deb"
echo "Also $output/$name.tar.gz"
