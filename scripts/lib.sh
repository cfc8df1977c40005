# shellcheck shell=bash
# Shared by the scripts: where things are, and installing only what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${TRACEBAY_BUILD:-$root/build}
peers=${TRACEBAY_PEERS:-$HOME/.cache/tracebay/peers}
export root build peers
# Lets another checkout, such as the one that pip makes, use the same cached objects.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$root}

# Debian's own interpreter, which sees Debian's Python packages whatever is first on PATH.
python=/usr/bin/python3

die() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if [[ $EUID -eq 0 ]]; then
    "$@"
  else
    sudo "$@" || die "installing needs root; scripts/package builds without it"
  fi
}

# set_up FOLDER MESON_OPTION...
set_up() {
  local options=(--prefix "$1/install")
  [[ -z ${CI:-} ]] || options+=(-Dwerror=true)
  [[ ! -d $peers/cupti/sdk ]] || options+=("-Dcupti_sdk=$peers/cupti/sdk")
  meson setup "$1" "$root" "${options[@]}" "${@:2}"
}

# apt_install PACKAGE...
apt_install() {
  command -v dpkg-query >/dev/null ||
    die "this needs Debian or Ubuntu, while scripts/package builds anywhere"
  local package absent=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
      absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  echo "Installing ${absent[*]}" >&2
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 install \
    --no-install-recommends "${absent[@]}" >/dev/null
}

# peer NAME INSTALLER ARGUMENT...
# Runs `INSTALLER FOLDER ARGUMENT...` unless the peer was last installed with the same words.
peer() {
  local folder=$peers/$1
  shift
  [[ -f $folder/.installed && $(<"$folder/.installed") == "$*" ]] && return 0
  echo "Installing $folder" >&2
  rm -rf "$folder"
  mkdir -p "$peers"
  "$1" "$folder" "${@:2}"
  echo "$*" >"$folder/.installed"
}

# from_pypi FOLDER PIP_ARGUMENT...
from_pypi() {
  apt_install python3-venv
  "$python" -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile "${@:2}"
}

# from_conda FOLDER SPEC...
from_conda() {
  command -v micromamba >/dev/null ||
    die "micromamba must be on the PATH; see https://mamba.readthedocs.io"
  micromamba create --yes --quiet --override-channels -c conda-forge -p "$@" >/dev/null
}
