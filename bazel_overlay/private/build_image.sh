#!/usr/bin/env bash
# The action of zephyr_app: configures and builds one image. Prints only on failure.
set -euo pipefail

input_list=$1 app_directory=$2 cmake_lists=$3 prj_conf=$4 executable=$5 build_directory=$6
shift 6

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

# Turns the paths of the copies back into paths relative to the workspace.
without_scratch_paths() {
  sed -e "s|$root/||g" -e "s|$build/||g" "$@"
}

# Drops CMake's status lines, Ninja's progress, and the long command after each FAILED.
quietly() {
  "$@" >"$scratch/log" 2>&1 && return
  without_scratch_paths -e '/^-- /d' -e '/^\[[0-9]*\/[0-9]*\] /d' -e '/^ninja: /{/error/!d;}' \
    -e '/^FAILED: /{N;d;}' "$scratch/log" >&2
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

# The name is CONFIG_KERNEL_BIN_NAME, which an application may change.
name=$(sed -n 's/^CONFIG_KERNEL_BIN_NAME="\(.*\)"$/\1/p' "$build/zephyr/.config")
image=$build/zephyr/${name:-zephyr}
kept=$build_directory/zephyr
mkdir -p "$kept"
without_scratch_paths "$build/zephyr/.config" >"$kept/.config"
if [[ -f $image.exe ]]; then
  cp "$image.exe" "$kept/"
  cp "$image.exe" "$executable"
else
  cp "$image.elf" "$executable"
  for file in "$image".{elf,hex,bin,uf2,signed.hex,signed.bin}; do
    if [[ -f $file ]]; then cp "$file" "$kept/"; fi
  done
  if [[ -f $build/zephyr/runners.yaml ]]; then
    sed "s|$build/zephyr/||g" "$build/zephyr/runners.yaml" | without_scratch_paths >"$kept/runners.yaml"
  fi
fi
