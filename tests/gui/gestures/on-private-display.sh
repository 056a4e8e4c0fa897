#!/bin/sh
# Runs a program with a display and a home folder of its own, and no session bus.
set -eu
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
unset XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME WAYLAND_DISPLAY
export HOME="$home" XDG_RUNTIME_DIR="$home" DBUS_SESSION_BUS_ADDRESS=disabled: LC_ALL=C.UTF-8
export GDK_BACKEND=x11 GSK_RENDERER=cairo GDK_DEBUG=gl-disable GTK_A11Y=none
export GSETTINGS_BACKEND=memory GIO_USE_VFS=local G_DEBUG=fatal-warnings G_SLICE=always-malloc
LSAN_OPTIONS="suppressions=$(dirname "$0")/../leaks.supp" \
  xvfb-run -a -s '-screen 0 1620x1000x24 -nolisten tcp -noreset' "$@"
