# shellcheck shell=bash
# What the scripts share: installing packages and building. All messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# GCC 16 and CMake 4.4 are newer than the distributions' own, and must be on PATH already.
BUILD_PACKAGES=(binutils libc6-dev ninja-build pkg-config liblua5.4-dev libpcre2-dev libisal-dev libzstd-dev
  liblzma-dev libbz2-dev libxxhash-dev libsqlite3-dev tzdata)
# shellcheck disable=SC2034
TEST_PACKAGES=(make libcmocka-dev python3-pytest python3-pytest-xdist zstd xz-utils bzip2 lua5.4)
RHEL_PACKAGES="ninja-build pkgconf lua-devel pcre2-devel isa-l-devel libzstd-devel xz-devel bzip2-devel \
xxhash-devel sqlite-devel"

# Installs those of the named Debian packages that are missing. Elsewhere it does nothing.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local installed missing=() package as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2 </dev/null
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
    >/dev/null </dev/null
}

# Puts programs that Debian lacks on PATH, from conda-forge: install_tool PROGRAM PACKAGE.
install_tool() {
  local prefix="$root/build/tools/$2"
  command -v "$1" >/dev/null && return 0
  if [[ ! -x $prefix/bin/$1 ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "$1 is needed: install it, or install micromamba so that this script can" >&2
      return 1
    fi
    echo "Installing with micromamba: $2" >&2
    micromamba create -y -q -p "$prefix" -c conda-forge "$2" >&2
  fi
  PATH="$PATH:$prefix/bin"
}

# build NAME TARGET [CMAKE_OPTION...] builds in build/NAME, and shows the build's output only if it fails.
build() {
  local folder="$root/build/$1" target=$2 log
  shift 2
  if [[ ! -f $folder/build.ninja ]] || (($#)); then
    [[ -f $folder/build.ninja ]] || echo "Building in $folder" >&2
    if ! log=$(cmake -S "$root" -B "$folder" -G Ninja "$@" 2>&1 </dev/null); then
      printf '%s\n\nThe build needs GCC 16 and CMake 4.4.\n' "$log" >&2
      printf 'For the libraries on RHEL and its like, enable CRB and EPEL, then: dnf install %s\n' "$RHEL_PACKAGES" >&2
      return 1
    fi
  fi
  log=$(cmake --build "$folder" --target "$target" 2>&1 </dev/null) || {
    echo "$log" >&2
    return 1
  }
}

build_command() {
  install_packages "${BUILD_PACKAGES[@]}"
  build release moonsift_cli
}
