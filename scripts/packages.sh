# shellcheck shell=bash
# Installs Debian or Ubuntu packages, but only those that are missing. Source it, name what is
# needed with the need_ functions, and then call install_missing.

missing=()

# need_program PROGRAM PACKAGE
need_program() {
  command -v "$1" >/dev/null || missing+=("$2")
}

# need_package PACKAGE, for one that has neither a program nor a header to look for
need_package() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>&1) == installed ]] || missing+=("$1")
}

# need_header HEADER PACKAGE
need_header() {
  "${CXX:-g++}" -E -xc++ - >/dev/null 2>&1 <<EOF || missing+=("$2")
#if !__has_include(<$1>)
#error
#endif
EOF
}

install_missing() {
  ((${#missing[@]} > 0)) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: ${missing[*]}" >&2
  if ! "${as_root[@]}" apt-get update -qq >&2 ||
    ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2; then
    echo "Could not install them. Install these yourself: ${missing[*]}" >&2
    return 1
  fi
  missing=()
}
