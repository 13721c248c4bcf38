# shellcheck shell=bash
# shellcheck disable=SC2034  # The lists are for the scripts that source this file.
# The packages that polykern needs, by the names that Debian 12, Debian 13 and Ubuntu 24.04 share, and how to get them.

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
node_packages=(patchelf zlib1g-dev libzstd-dev)
# Node often comes from elsewhere, and then Debian's packages would conflict with it.
command -v node >/dev/null || node_packages+=(nodejs)
command -v npm >/dev/null || node_packages+=(npm)
test_packages=(
  libgtest-dev libgmock-dev libgles-dev vulkan-validationlayers glslang-tools python3-numpy python3-pil
  librapidcheck-dev dpkg-dev file locales xvfb libglx0 libglx-mesa0 libdlpack-dev libeigen3-dev libopencv-core-dev
  "${node_packages[@]}"
)
# For .ci/run, which needs Debian 12.
sanitize_packages=(git clang-19 libclang-rt-19-dev)
lint_packages=(git clang-22 clang-format-19 clang-tidy-22 shellcheck flake8 mypy libopenblas-dev)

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

# unpack [--alone] FOLDER SUITE ARCHITECTURE PACKAGE...: fills the folder with these packages and, without --alone, with
# all that they depend on, unless it holds them already. It uses apt's mirror on Debian 12, and leaves apt's state alone.
unpack() (
  local fetch=(install --download-only --no-install-recommends) mirror package
  if [[ $1 == --alone ]]; then fetch=(download) && shift; fi
  local folder=$1 state=$1.apt request=${*:2}
  mkdir -p "$folder"
  exec 9>"$folder.lock" >&2
  flock 9
  if [[ -f $folder/unpacked && $(<"$folder/unpacked") == "$request" ]]; then return; fi
  rm -rf "$folder" "$state"
  mkdir -p "$folder"/usr/{bin,lib,lib64} "$state"/{lists,archives}/partial
  ln -s usr/{bin,lib,lib64} "$folder"
  # shellcheck disable=SC2016  # The variable is apt's.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$state/sources"
  state=$(realpath "$state")
  local apt=(apt-get -qq -oDir::Etc::SourceList="$state/sources" -oDir::Etc::SourceParts=/dev/null
    -oDir::State::Lists="$state/lists" -oDir::State::Status=/dev/null -oDir::Cache="$state" -oDebug::NoLocking=true
    -oAPT::Architecture="$3" -oAPT::Architectures="$3" -oAPT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  env --chdir="$state/archives" "${apt[@]}" "${fetch[@]}" "${@:4}"
  # apt also takes a name that another package provides, which ./run would find missing every time.
  for package in "${@:4}"; do ls "$state/archives/$package"_*.deb >/dev/null; done
  for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$folder"
  done
  # An absolute link would lead to this machine's own files.
  find "$folder" -type l -lname '/*' -printf "$folder%l\0%p\0" | xargs -0 -r -n 2 ln -sfnr
  rm -rf "$state"
  echo "$request" >"$folder/unpacked"
)
