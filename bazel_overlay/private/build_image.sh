#!/usr/bin/env bash
# The action of zephyr_app: configures and builds one image. Prints only on failure.
set -euo pipefail

input_list=$1 app_directory=$2 cmake_lists=$3 prj_conf=$4
keep_results=$5 executable=$6 build_directory=$7
shift 7

if [[ ! -d $ZEPHYR_BASE ]]; then
  echo "error: Zephyr at $ZEPHYR_BASE cannot be seen from Bazel's sandbox" >&2
  echo "  hint: the sandbox has its own /tmp; pass --sandbox_add_mount_pair=/tmp" >&2
  exit 1
fi

scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root
app=$root/$app_directory
build=$scratch/build

# Turns the paths of the copies back into paths relative to the workspace. Drops CMake's status
# lines, Ninja's progress, and the long command after each FAILED.
quietly() {
  "$@" >"$scratch/log" 2>&1 && return
  sed -e "s|$root/||g" -e "s|$build/||g" -e '/^-- /d' -e '/^\[[0-9]*\/[0-9]*\] /d' \
    -e '/^ninja: /{/error/!d;}' -e '/^FAILED: /{N;d;}' "$scratch/log" >&2
  exit 1
}

# Building from a copy keeps undeclared files out of reach, whichever sandbox is in use.
mkdir -p "$app"
tar -chf - -T "$input_list" | tar -xmf - -C "$root"
chmod -R u+w "$root"
cp "$cmake_lists" "$app/CMakeLists.txt"
# Zephyr adds boards/<board>.conf only to a configuration that it finds by this name.
cp "$prj_conf" "$app/prj.conf"

export PYTHONDONTWRITEBYTECODE=1
quietly cmake -G Ninja -S "$app" -B "$build" \
  -DBAZEL_ROOT="$root" -DUSER_CACHE_DIR="$scratch/cache" -DUSE_CCACHE=0 "$@"
# Bazel runs one such action per core, so each takes a bounded number of jobs.
quietly cmake --build "$build" --parallel 8

"$keep_results" "$root" "$build" "$executable" "$build_directory"
