# shellcheck shell=bash
# shellcheck disable=SC2034  # The lists are for the scripts that source this file.
# The packages that polykern needs, by the names that Debian 12, Debian 13 and Ubuntu 24.04 share, and how to install them.

build_packages=(
  g++ cmake make ninja-build ccache pkgconf libfmt-dev libxxhash-dev
  # The cpu backend.
  llvm-19-dev libsleef-dev libtbb-dev
  # The vulkan backend, with Mesa's drivers, of which one needs no GPU.
  libvulkan-dev libshaderc-dev glslang-dev spirv-tools mesa-vulkan-drivers
  # The gl and gles2 backends, with Mesa's drivers.
  libegl-dev python3-glad libspirv-cross-c-shared-dev libegl-mesa0 libgl1-mesa-dri
  # polykern::io.
  libgraphicsmagick1-dev libzip-dev libcsv-dev libicu-dev nlohmann-json3-dev
  # The command.
  libcli11-dev
)
test_packages=(
  libgtest-dev libgmock-dev libgles-dev vulkan-validationlayers glslang-tools python3-numpy python3-pil nodejs
  librapidcheck-dev dpkg-dev file locales xvfb libglx0 libglx-mesa0
)
# For .ci/run, which needs Debian 12.
sanitize_packages=(clang-22 libclang-rt-22-dev)
fetch_packages=(git clang-19)
lint_packages=(git clang-format-19 clang-tidy-22 shellcheck flake8 mypy nodejs libopenblas-dev)

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. The build needs its own equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then return; fi

  echo "These packages are missing, and will be installed with apt-get: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
}
