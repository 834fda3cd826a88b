#!/usr/bin/env bash
# Copies what running or flashing needs out of a scratch build, into a small build directory.
set -euo pipefail

root=$1 build=$2 executable=$3 kept=$4
runners=$build/zephyr/runners.yaml

# Keeps a file of the build or of the inputs, at the same relative path.
keep() {
  local relative=${1#"$build"/}
  if [[ -f $1 ]]; then install -D -m 644 "$1" "$kept/${relative#"$root"/}"; fi
}

# The images, and the files in the runners' arguments, such as an ESP32's bootloader.
files_named_by_runners() {
  sed -n "s|^  [a-z0-9]*_file: \([^/].*\)|$build/zephyr/\1|p" "$runners"
  grep -o -e "$build/[^] \"']*" -e "$root/[^] \"']*" "$runners" || true
}

# The runner looks for a path that has gone by its ending, inside the build directory.
keep_board_support() {
  local board_dir
  board_dir=$(sed -n 's/^  board_dir: //p' "$runners")
  if [[ -d $board_dir/support ]]; then
    mkdir -p "$kept/${board_dir##*/}"
    cp -RL --no-preserve=mode "$board_dir/support" "$kept/${board_dir##*/}/"
  fi
}

# The names of the scratch directories would make each build differ from the last.
without_scratch_paths() {
  sed -e "s|$root/||g" -e "s|$build/|/removed-build-directory/|g" "$1"
}

mkdir -p "$kept/zephyr"
without_scratch_paths "$build/zephyr/.config" >"$kept/zephyr/.config"

# An application may rename its image, but the runner looks for the usual name.
name=$(sed -n 's/^CONFIG_KERNEL_BIN_NAME="\(.*\)"$/\1/p' "$build/zephyr/.config")
image=$build/zephyr/${name:-zephyr}
if [[ -f $image.exe ]]; then
  cp "$image.exe" "$executable"
  cp "$image.exe" "$kept/zephyr/zephyr.exe"
  exit
fi

cp "$image.elf" "$executable"
for file in "$image".{hex,bin,uf2,signed.hex,signed.bin}; do keep "$file"; done
if [[ -f $runners ]]; then
  files_named_by_runners | while read -r file; do keep "$file"; done
  keep_board_support
  without_scratch_paths "$runners" >"$kept/zephyr/runners.yaml"
fi
if grep -q '^CONFIG_QEMU_TARGET=y' "$build/zephyr/.config"; then
  keep "$image.elf"
  # The runner reads QEMU's command line from this one rule.
  grep -A 1 -E '^build zephyr/CMakeFiles/run_qemu[ :]' "$build/build.ninja" |
    sed -e "s|$build|/removed-build-directory|g" >"$kept/build.ninja" || true
fi
install -m 644 "$image.elf" "$kept/zephyr/zephyr.elf"
