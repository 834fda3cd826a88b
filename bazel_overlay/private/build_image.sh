#!/usr/bin/env bash
# The action of zephyr_app: configures and builds one image. Prints only on failure.
#
# The build is kept in Bazel's output tree. If only the contents of `code_list` have changed
# since, Ninja carries on from there; after any other change, it starts from nothing.
set -euo pipefail

input_list=$1 code_list=$2 app_directory=$3 cmake_lists=$4 prj_conf=$5 digest=$6
keep_results=$7 executable=$8 build_directory=$9 board=${10}
shift 10

KEPT_BUILDS=32

builds=$(pwd -P)/bazel-out/ztest-builds
scratch=$builds/$(echo "$executable $board" | sha256sum | cut -c -16)
root=$scratch/root
app=$root/$app_directory
build=$scratch/build

# Turns the paths of the copies back into paths relative to the workspace. Drops CMake's status
# lines, Ninja's progress, and the long command after each FAILED.
fail_with_log() {
  sed -e "s|$root/||g" -e "s|$build/||g" -e '/^-- /d' -e '/^\[[0-9]*\/[0-9]*\] /d' \
    -e '/^ninja: /{/error/!d;}' -e '/^FAILED: /{N;d;}' "$scratch/log" >&2
  exit 1
}

# Everything that CMake may have read.
configuration() {
  printf '%s\n' "$@"
  env -u TMPDIR | sort
  cat "$0" "$input_list"
  { printf '%s\n' "$cmake_lists" "$prj_conf" "$digest" && { grep -vxFf "$code_list" "$input_list" || true; }; } |
    xargs -d '\n' sh -c 'find -L "$@" -type f -exec sha256sum {} +' sh
}

changed_code() {
  xargs -r -d '\n' -a "$code_list" sha256sum |
    { (cd "$root" && sha256sum --check --quiet 2>/dev/null) || true; } | sed 's/: FAILED.*//'
}

# Fails unless Ninja knows all that depends on each changed file. It does not see what the
# assembler includes, and CMake has read a header that an overlay includes.
update_code() {
  local changed compiled read_by_cmake file
  changed=$(changed_code) && compiled=$(ninja -C "$build" -t deps) &&
    read_by_cmake=$(ninja -C "$build" -t query build.ninja) || return
  [[ -z $(xargs -r -d '\n' -a "$code_list" grep -liE '\.(incbin|include)\b') ]] || return
  while IFS= read -r file; do
    [[ -n $file ]] || continue
    [[ $compiled$'\n' == *"$root/$file"$'\n'* && $read_by_cmake != *"/$file"* ]] || return
    install -m 644 "$file" "$root/$file" || return
  done <<<"$changed"
}

configure() {
  rm -rf "$scratch"
  # Building from a copy keeps undeclared files out of reach.
  mkdir -p "$app"
  tar -chf - -T "$input_list" | tar -xmf - -C "$root"
  chmod -R u+w "$root"
  cp "$cmake_lists" "$app/CMakeLists.txt"
  # Zephyr adds boards/<board>.conf only to a configuration that it finds by this name.
  cp "$prj_conf" "$app/prj.conf"
  cmake -G Ninja -S "$app" -B "$build" -DBOARD="$board" -DBAZEL_ROOT="$root" \
    -DUSER_CACHE_DIR="$scratch/cache" -DUSE_CCACHE=0 "$@" >"$scratch/log" 2>&1 || fail_with_log
}

remove_oldest_builds() {
  local old
  find "$builds" -mindepth 1 -maxdepth 1 -type d -printf '%T@ %p\n' | sort -rn | cut -d ' ' -f 2- |
    tail -n +$((KEPT_BUILDS + 1)) | while IFS= read -r old; do
    flock --nonblock "$old.lock" rm -rf "$old" || true
  done
}

mkdir -p "$builds"
exec {lock}>"$scratch.lock"
flock "$lock"
# No repository around Bazel's output tree may lend its version to the application.
export PYTHONDONTWRITEBYTECODE=1 GIT_CEILING_DIRECTORIES=$scratch

wanted=$(configuration "$@" | sha256sum)
found=$(cat "$scratch/configuration" 2>/dev/null || true)
# Absent while the build is under way, so that one that is killed is not carried on.
rm -f "$scratch/configuration"
if [[ $found != "$wanted" ]] || ! update_code; then
  configure "$@"
  remove_oldest_builds 2>/dev/null || true
fi

# Bazel runs one such action per core, so each takes a bounded number of jobs.
status=0
ninja -C "$build" -j 8 >"$scratch/log" 2>&1 || status=$?
if ((status <= 1)); then echo "$wanted" >"$scratch/configuration"; fi
((status == 0)) || fail_with_log

"$keep_results" "$root" "$build" "$executable" "$build_directory"
