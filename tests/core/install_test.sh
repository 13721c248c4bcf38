#!/usr/bin/env bash
# install_test.sh BUILD LIBDIR: installs a build, moves the prefix, and builds a program and a backend against it.
set -euo pipefail
unset POLYKERN_BACKEND POLYKERN_PLUGIN_PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/first"
mv "$work/first" "$work/moved"
cp -r "$(dirname "${BASH_SOURCE[0]}")/installed" "$work/source"
cmake -S "$work/source" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/moved"
cmake --build "$work/build"
cp "$work/build/libpolykern_outside.so" "$work/moved/$2/polykern/"

"$work/build/program" reference cpu vulkan gl gles2 outside
"$work/moved/bin/polykern" info | grep outside
test "$(nm --dynamic --defined-only --format=just-symbols "$work/build/libpolykern_outside.so")" = polykern_plugin
