#!/usr/bin/env bash
# The action of zephyr_bazel_image. Each further file comes as its runfiles path, then its real one.
set -euo pipefail

kept=$1 image_name=$2 elf=$3 config=$4 runners=$5
shift 5

install -D "$elf" "$kept/zephyr/$image_name"
install -m 644 "$config" "$kept/zephyr/.config"
sed -E 's/^(  (elf|hex|bin)_file:).*/\1 zephyr.\2/' "$runners" >"$kept/zephyr/runners.yaml"

board_dir=$(sed -n 's/^  board_dir: //p' "$runners")
while (($# > 0)); do
  if grep -qxF "  ${1##*.}_file: $1" "$runners"; then
    install -m 644 "$2" "$kept/zephyr/zephyr.${1##*.}"
  elif [[ ${1#*/} == "$board_dir"/support/* ]]; then
    install -D -m 644 "$2" "$kept/${1#*/}"
  fi
  shift 2
done
