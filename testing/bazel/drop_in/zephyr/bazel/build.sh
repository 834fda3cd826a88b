#!/usr/bin/env bash
set -euo pipefail

board=$1 elf=$2 hex=$3 config=$4
shift 4
app=$(mktemp -d)
trap 'rm -rf "$app"' EXIT

cp "$@" "$app"
echo CONFIG_ZTEST=y >"$app/prj.conf"
cat >"$app/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.20.0)
find_package(Zephyr REQUIRED HINTS $ENV{ZEPHYR_BASE})
project(app)
file(GLOB sources *.c)
target_sources(app PRIVATE ${sources})
END
{ cmake -G Ninja -S "$app" -B "$app/build" -DBOARD="$board" && ninja -C "$app/build"; } >/dev/null

built=$app/build/zephyr
cp "$built/.config" "$config"
if [[ $board == native_sim ]]; then
  cp "$built/zephyr.exe" "$elf"
  touch "$hex"
else
  cp "$built/zephyr.elf" "$elf"
  cp "$built/zephyr.hex" "$hex"
fi
