# shellcheck shell=bash
# Finds the tools that the scripts need, and installs those that are missing.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Outside the repository, because conda-forge's Bazel keeps its outputs where it is installed.
conda_tools=${XDG_CACHE_HOME:-$HOME/.cache}/ztest-runner

die() {
  printf 'error: %s\n  hint: %s\n' "$1" "$2" >&2
  exit 2
}

have() {
  command -v "$1" >/dev/null
}

# Prints the path of PROGRAM from the conda-forge package SPEC. Fails if there is no conda.
conda_program() {
  local program=$1 spec=$2
  local prefix=$conda_tools/${spec/=/-} conda
  if [[ ! -x $prefix/bin/$program ]]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    echo "Installing $spec into $prefix" >&2
    mkdir -p "$conda_tools"
    "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$spec" \
      >"$prefix.log" 2>&1 || die "could not install $spec" "see $prefix.log"
  fi
  echo "$prefix/bin/$program"
}

find_bazel() {
  if [[ -n ${ZTEST_BAZEL:-} ]]; then
    command -v "$ZTEST_BAZEL" || die "ZTEST_BAZEL is not a program: $ZTEST_BAZEL" "correct it or unset it"
    return
  fi
  command -v bazelisk || command -v bazel ||
    conda_program bazel "bazel=$(cut -d. -f1 "$repository/.bazelversion")" ||
    die "Bazel is not installed" \
      "install bazelisk (npm install -g @bazel/bazelisk), Bazel 7.4 or later, or micromamba"
}

find_buildifier() {
  command -v buildifier || conda_program buildifier buildifier ||
    die "buildifier is not installed" "install it (npm install -g @bazel/buildifier), or micromamba"
}

require_rust() {
  have cargo || PATH=$PATH:$HOME/.cargo/bin
  have cargo || die "cargo is not installed" \
    "install Rust $(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$repository/Cargo.toml") or later with rustup"
}

# Whether COMPILER can link a 32-bit program in LANGUAGE, as native_sim needs.
links_32_bit() {
  echo 'int main(void) { return 0; }' | "$1" -m32 -x "$2" -o /dev/null - 2>/dev/null
}

# Whether what a Debian package provides is present, however it was installed.
is_present() {
  case $1 in
    bubblewrap) have bwrap ;;
    chromium) have "${CHROMIUM:-chromium}" ;;
    gcc-multilib) links_32_bit gcc c ;;
    g++-multilib) links_32_bit g++ c++ ;;
    gcc-arm-none-eabi) have arm-none-eabi-gcc ;;
    libnewlib-arm-none-eabi) [[ $(arm-none-eabi-gcc -print-file-name=libc.a 2>/dev/null) == /* ]] ;;
    libxml2-utils) have xmllint ;;
    ninja-build) have ninja ;;
    qemu-system-x86) have qemu-system-x86_64 ;;
    time) type -P time >/dev/null ;;
    python3-yaml) python3 -c 'import yaml' 2>/dev/null || /usr/bin/python3 -c 'import yaml' 2>/dev/null ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    *) have "$1" ;;
  esac
}

# Installs the missing ones among the given Debian packages as root; otherwise names them.
require_packages() {
  local package missing=()
  for package in "$@"; do
    is_present "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) || ! have apt-get; then
    die "missing: ${missing[*]}" "on Debian or Ubuntu, run: sudo apt-get install ${missing[*]}"
  fi
  echo "Installing ${missing[*]}" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs a PyPI package into a virtual environment of its own. Puts the programs that are named
# by their paths in there on PATH, without that Python.
require_from_pypi() {
  local package=$1 tools=$repository/.tools program
  shift
  have "${1##*/}" && return
  if [[ ! -x $tools/bin/${1##*/} ]]; then
    require_packages python3-venv
    echo "Installing $package into $tools" >&2
    python3 -m venv "$tools/$package"
    "$tools/$package/bin/pip" install --quiet --disable-pip-version-check "$package"
    mkdir -p "$tools/bin"
    # shellcheck disable=SC2086 # A path may hold a wildcard.
    for program in "$@"; do ln -sf "$tools/$package"/$program "$tools/bin/"; done
  fi
  PATH=$tools/bin:$PATH
}

# Installs the packages of testing/browser/, unless they are newer than their lock file.
require_browser_tests() {
  local dir=$repository/testing/browser
  node -e 'process.exitCode = +(parseInt(process.versions.node) < 20)' 2>/dev/null ||
    die "Node.js 20 or later is not installed" "install it from your distribution or nodejs.org"
  [[ $dir/node_modules/.package-lock.json -nt $dir/package-lock.json ]] ||
    npm --prefix "$dir" ci --silent --ignore-scripts --no-audit --no-fund
}
