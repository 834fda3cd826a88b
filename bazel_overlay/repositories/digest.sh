#!/usr/bin/env bash
# Prints one hash of the names and contents of all files under the given paths.
set -euo pipefail

if (($# > 0)); then
  find -L "$@" \( -name .git -o -name __pycache__ \) -prune -o -type f -print0 |
    LC_ALL=C sort -z | xargs -0 -r sha256sum
fi | sha256sum
