#!/bin/sh
# Installs what is missing through the system's package manager, saying so first.
#
#   scripts/setup.sh browser     Chromium, unless a browser is there
#   scripts/setup.sh apps        what `make test-apps` drives
#   scripts/setup.sh toolchain   make, a C compiler for the race detector, Node.js
#   scripts/setup.sh npm DIR     the packages that DIR's lock file pins
set -eu
cd "$(dirname "$0")/.."

have() { command -v "$1" >/dev/null 2>&1; }
say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  elif have doas; then
    doas "$@"
  else
    fail "There is no sudo here. As root, run: $*"
  fi
}

package_manager() {
  for candidate in apt-get dnf pacman apk zypper brew; do
    if have "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  echo none
}

install_packages() {
  manager=$(package_manager)
  [ "$manager" != none ] || fail "Found no package manager. Install these, then try again: $*"
  say "Installing with $manager: $*"
  case $manager in
    apt-get)
      # One unreachable source fails the update, though the others may be enough.
      as_root apt-get update -qq || say "apt-get update failed; trying with the lists at hand."
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
      ;;
    dnf) as_root dnf install -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    apk) as_root apk add "$@" ;;
    zypper) as_root zypper --non-interactive install "$@" ;;
    brew) brew install "$@" ;;
  esac
}

# A browser has to answer: Ubuntu's chromium-browser may be a stub that only asks for the snap.
answers() { "$1" --version >/dev/null 2>&1; }

have_browser() {
  for name in google-chrome google-chrome-stable chromium chromium-browser \
    microsoft-edge microsoft-edge-stable brave-browser brave /snap/bin/chromium; do
    if answers "$name"; then return 0; fi
  done
  for app in 'Google Chrome' Chromium 'Microsoft Edge' 'Brave Browser'; do
    for folder in /Applications "${HOME:-}/Applications"; do
      if [ -x "$folder/$app.app/Contents/MacOS/$app" ]; then return 0; fi
    done
  done
  return 1
}

# On Ubuntu and most systems built on it, apt has no Chromium of its own.
apt_has_only_the_snap() {
  grep -qs '^ID\(_LIKE\)\{0,1\}=.*ubuntu' /etc/os-release &&
    ! LC_ALL=C apt-cache policy chromium 2>/dev/null | grep -q 'Candidate: [0-9]'
}

install_snap() {
  if ! have snap || [ ! -S /run/snapd.socket ]; then
    fail "Ubuntu ships Chromium only as a snap, and snapd isn't running here (it seldom is in a container).
Install Google Chrome's .deb from https://www.google.com/chrome/, or set RUN_BROWSER to a browser's path."
  fi
  say "Installing with snap: chromium"
  as_root snap install chromium
}

setup_browser() {
  if [ -n "${RUN_BROWSER:-}" ]; then
    have "$RUN_BROWSER" || fail "RUN_BROWSER is $RUN_BROWSER, which is not a program. Correct it or unset it."
    return
  fi
  if have_browser; then return; fi
  say "Found no Chrome, Chromium, Edge or Brave."
  case $(package_manager) in
    apt-get) if apt_has_only_the_snap; then install_snap; else install_packages chromium fonts-liberation; fi ;;
    brew)
      [ "$(uname)" = Darwin ] || fail "Homebrew has no browser for Linux. Install Chromium, then try again."
      # Homebrew's Chromium is unsigned, so macOS refuses to start it.
      install_packages --cask google-chrome
      ;;
    *) install_packages chromium ;;
  esac
  have_browser || fail "The browser was installed but doesn't start. Set RUN_BROWSER to one that does."
}

setup_npm() {
  have npm || install_packages nodejs npm
  stamp=$1/node_modules/.installed-lock.json
  if cmp -s "$1/package-lock.json" "$stamp"; then return; fi
  say "Installing with npm: the packages pinned in $1"
  (cd "$1" && npm ci --no-audit --no-fund --ignore-scripts --loglevel=error)
  cp "$1/package-lock.json" "$stamp"
}

# Debian's WordPress is unpacked and not installed, as installing it would also start a web server on every address.
setup_wordpress() {
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/run-browser-tests/wordpress
  if [ -d "$folder" ]; then return; fi
  have apt-get || fail "These tests use Debian's WordPress. Unpack it into $folder, then try again."
  say "Unpacking Debian's WordPress into $folder"
  rm -rf "$folder.new"
  mkdir -p "$folder.new"
  (
    cd "$folder.new"
    set -- wordpress libjs-underscore php-getid3 "$(apt-cache depends wordpress | grep -om1 'wordpress-theme-[a-z]*')"
    apt-get download -qq "$@"
    for package in ./*.deb; do dpkg -x "$package" . && rm "$package"; done
  )
  mv "$folder.new" "$folder"
}

setup_apps() {
  set --
  /usr/bin/python3 -c 'import django' 2>/dev/null || set -- "$@" python3-django
  have Xvfb || set -- "$@" xvfb
  have openbox || set -- "$@" openbox
  have bwrap || set -- "$@" bubblewrap
  have ffmpeg || set -- "$@" ffmpeg
  have socat || set -- "$@" socat
  php -r 'exit(extension_loaded("mysqli") ? 0 : 1);' 2>/dev/null || set -- "$@" php-cli php-mysql
  [ -x /usr/sbin/mariadbd ] || set -- "$@" mariadb-server-core
  have mariadb || set -- "$@" mariadb-client-core
  have xdotool || set -- "$@" xdotool
  if [ $# -gt 0 ]; then
    have apt-get || fail "These tests use Debian's packages. Install their equivalents, then try again: $*"
    install_packages "$@"
  fi
  setup_wordpress
  for manifest in testdata/*/package.json; do
    if [ -f "$manifest" ]; then setup_npm "$(dirname "$manifest")"; fi
  done
}

setup_toolchain() {
  set --
  have make || set -- "$@" make
  have git || set -- "$@" git
  have gcc || set -- "$@" gcc libc6-dev
  have npm || set -- "$@" nodejs npm
  if [ $# -gt 0 ]; then install_packages "$@"; fi
}

while [ $# -gt 0 ]; do
  case $1 in
    browser | apps | toolchain) "setup_$1" ;;
    npm) shift && setup_npm "$1" ;;
    *) fail "usage: scripts/setup.sh [browser] [apps] [toolchain] [npm DIR]" ;;
  esac
  shift
done
