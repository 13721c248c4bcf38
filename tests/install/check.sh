#!/usr/bin/env bash
# Gets polykern as a user would, outside the checkout, and runs a kernel on every backend.
#   check.sh prefix BUILD LIBDIR   cmake --install, a moved prefix, find_package, pkg-config, and a backend of one's own
#   check.sh packages BUILD        the Debian packages
#   check.sh options               a missing dependency
#   check.sh 32_bit                a compiler that makes 32-bit programs, on x86-64
#   check.sh fetch [DIR OPTION...] FetchContent, which builds everything again: in DIR, to stay, and with CMake's options
set -euo pipefail
unset POLYKERN_BACKEND POLYKERN_PLUGIN_PATH
export POLYKERN_CACHE_DIR=
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../..
backends=(reference cpu vulkan gl gles2)
if [[ ${1:-} == fetch && -n ${2:-} ]]; then
  work=$(realpath "$2")
else
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
fi

# lacks PATTERN fails if standard input has a line that matches.
lacks() { if grep -E -e "$1"; then return 1; fi; }

# build_program LINES OPTION...: builds program.cpp and files.cpp in a project that gets polykern by these lines.
build_program() {
  mkdir -p "$work/user"
  cp "$here/program.cpp" "$here/files.cpp" "$work/user"
  cat >"$work/user/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
$1
add_executable(program program.cpp)
target_link_libraries(program PRIVATE polykern::polykern)
add_executable(files files.cpp)
target_link_libraries(files PRIVATE polykern::io)
END
  cmake -S "$work/user" -B "$work/build" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  cmake --build "$work/build" --target program files --parallel "$(nproc)"
  "$work/build/program" "${backends[@]}"
  "$work/build/files" "$work/picture.png"
  ldd "$work/build/program" | lacks 'polykern_io|Magick|libzip'
  grep '"command".*/user/program.cpp' "$work/build/compile_commands.json" | lacks ' -(W|f|march)'
}

case ${1:-} in
  prefix)
    cmake --install "$2" --prefix "$work/first"
    mv "$work/first" "$work/moved"
    libraries=$work/moved/$3
    build_program 'find_package(polykern 0.1 REQUIRED)' -DCMAKE_PREFIX_PATH="$work/moved"
    nm --dynamic --defined-only --demangle "$libraries/libpolykern.so" | lacks ' [A-Za-z] (std|fmt|polykern::(core|ir))::'

    cp -r "$root/examples/backend" "$work/backend"
    cmake -S "$work/backend" -B "$work/outside" -DCMAKE_PREFIX_PATH="$work/moved"
    cmake --build "$work/outside"
    test "$(nm --dynamic --defined-only --format=just-symbols "$work/outside/libpolykern_outside.so")" = polykern_plugin
    cp "$work/outside/libpolykern_outside.so" "$libraries/polykern/"
    "$work/moved/bin/polykern" info | grep outside

    read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs polykern)
    "$CXX" -std=c++20 "$here/program.cpp" "${flags[@]}" -o "$work/plain"
    "$work/plain" "${backends[@]}" outside
    read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs polykern-io)
    "$CXX" -std=c++20 "$here/files.cpp" "${flags[@]}" -o "$work/plain"
    "$work/plain" "$work/picture.tif"
    ;;
  packages)
    cpack --config "$2/CPackConfig.cmake" -B "$work/packages"
    for name in core dev io tools vulkan gl gles2; do
      dpkg-deb --field "$work/packages/polykern-$name"_*.deb Depends | lacks 'llvm|tbb'
      dpkg-deb --extract "$work/packages/polykern-$name"_*.deb "$work/root"
    done
    "$work/root/usr/bin/polykern" info --json | grep --only-matching '"name": "cpu", "usable": false'
    dpkg-deb --field "$work"/packages/polykern-io_*.deb Depends | grep graphicsmagick
    dpkg-deb --field "$work"/packages/polykern-core_*.deb Depends | lacks 'magick|zip|icu'
    dpkg-deb --field "$work"/packages/polykern-cpu_*.deb Depends | grep libllvm
    dpkg-deb --extract "$work"/packages/polykern-cpu_*.deb "$work/root"
    build_program 'find_package(polykern REQUIRED)' -DCMAKE_PREFIX_PATH="$work/root/usr"
    ;;
  options)
    without_llvm=(cmake -S "$root" -B "$work/build" -DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON -DPOLYKERN_GL=OFF)
    "${without_llvm[@]}" 2>&1 | tee "$work/log"
    grep 'the cpu backend is left out, since it needs llvm-19-dev$' "$work/log"
    cmake --build "$work/build" --target help >"$work/targets"
    grep -w polykern_vulkan "$work/targets"
    lacks 'polykern_(cpu|gl)\b' <"$work/targets"
    if "${without_llvm[@]}" -DPOLYKERN_CPU=ON >"$work/log" 2>&1; then false; fi
    grep 'the cpu backend was asked for, and needs llvm-19-dev' "$work/log"

    without_icu=(cmake -S "$root" -B "$work/build" -DPOLYKERN_CPU=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ICU=ON)
    "${without_icu[@]}" -DPOLYKERN_TOOLS=OFF 2>&1 | tee "$work/log"
    grep 'polykern::io is left out, since it needs libicu-dev$' "$work/log"
    cmake --build "$work/build" --target help | lacks polykern_io
    if "${without_icu[@]}" -DPOLYKERN_IO=ON >"$work/log" 2>&1; then false; fi
    grep 'needs libicu-dev' "$work/log"
    ;;
  32_bit)
    # No library is linked, so the system need have none for such a target.
    if CFLAGS=-m32 CXXFLAGS=-m32 cmake -S "$root" -B "$work/build" -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
      >"$work/log" 2>&1; then false; fi
    grep 'polykern: this compiler makes 32-bit programs' "$work/log"
    ;;
  fetch)
    # The working tree becomes a repository of its own, so that changes count before they are committed.
    git init --quiet --bare --initial-branch=main "$work/polykern.git"
    snapshot=(git --git-dir="$work/polykern.git" --work-tree="$root" -c user.name=test -c user.email=test@localhost)
    "${snapshot[@]}" add --all
    "${snapshot[@]}" commit --quiet --allow-empty --message=snapshot
    # A folder that is used again may have been configured with the tests since, and CMake leaves their list there.
    rm -f "$work/build/_deps/polykern-build/CTestTestfile.cmake"
    build_program "include(FetchContent)
FetchContent_Declare(polykern GIT_REPOSITORY file://$work/polykern.git GIT_TAG main)
FetchContent_MakeAvailable(polykern)
enable_testing()" -G Ninja -UPOLYKERN_TESTS -DCMAKE_CXX_FLAGS=-O0 -DPOLYKERN_PRECOMPILE=ON "${@:3}" |
      tee "$work/log" | sed -E '/^(\[[0-9]+\/[0-9]+\]|--) /d'
    lacks 'warning:' <"$work/log"
    lacks -Werror <"$work/build/compile_commands.json"
    ctest --test-dir "$work/build" --show-only | grep 'Total Tests: 0'
    ;;
  *)
    echo "usage: check.sh prefix|packages|options|32_bit|fetch [ARGUMENT]..." >&2
    exit 2
    ;;
esac
