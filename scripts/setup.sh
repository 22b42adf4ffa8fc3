# shellcheck shell=bash
# Installs what ./dev needs: system packages with apt, and toolkits from conda-forge under KB_TEST_TOOLS.

extra_toolkits=(12.0 12.9 13.2)

say() {
  printf '\n== %s\n' "$*"
}

fail() {
  echo "dev: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

update_package_lists() {
  [[ -n ${lists_updated:-} ]] || as_root apt-get update -qq
  lists_updated=1
}

need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: there is no apt here, so I assume that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    say "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}

# Prints the first of its arguments that is installed or can be.
first_available() {
  local package
  for package; do
    is_installed "$package" || ! command -v apt-get >/dev/null || update_package_lists >&2
    if is_installed "$package" || apt-cache show "$package" >/dev/null 2>&1; then
      break
    fi
  done
  echo "$package"
}

need_build_packages() {
  need_packages g++ cmake ninja-build make libboost-dev libboost-program-options-dev libspdlog-dev libfmt-dev \
    libtomlplusplus-dev rapidjson-dev libdw-dev libelf-dev liblz4-dev libzstd-dev zlib1g-dev libxxhash-dev \
    libarchive-dev libbz2-dev liblzma-dev nettle-dev \
    "$(first_available llvm-19-dev llvm-dev)"
}

need_test_packages() {
  need_packages doctest-dev python3-pytest python3-pytest-xdist python3-jsonschema python3-yaml git ccache meson
}

conda_client() {
  command -v micromamba || command -v mamba || command -v conda
}

# need_conda_environment NAME FILE PACKAGE...
need_conda_environment() {
  local prefix=$KB_TEST_TOOLS/$1 client output
  [[ ! -e $prefix/$2 ]] || return 0
  client=$(conda_client) || fail "${2##*/} comes from conda-forge, and there is no micromamba, mamba or conda on PATH"
  say "Installing $1 from conda-forge into $prefix"
  rm -rf "$prefix"
  output=$("$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" 2>&1) ||
    fail "$1 could not be installed:"$'\n'"$output"
}

need_toolkit() {
  local inspectors=()
  [[ $1 != 13.2 ]] || inspectors=(cuda-cuobjdump cuda-nvdisasm)
  need_conda_environment "cuda-$1" bin/nvcc "cuda-nvcc-impl=$1" "cuda-version=$1" "${inspectors[@]}"
}

need_triton() {
  need_conda_environment "triton-$1" bin/python "triton=$1" cuda-version=12.9
}

need_nvcc() {
  command -v nvcc >/dev/null && return
  if [[ -x /usr/local/cuda/bin/nvcc ]]; then
    export PATH=/usr/local/cuda/bin:$PATH
    return
  fi
  [[ -x $KB_TEST_TOOLS/cuda-13.2/bin/nvcc ]] || conda_client >/dev/null ||
    fail "there is no nvcc on PATH. Install the CUDA Toolkit (12.0 or later; no GPU is needed), or install" \
      "micromamba or conda and run this again to get nvcc from conda-forge."
  need_toolkit 13.2
  export PATH=$PATH:$KB_TEST_TOOLS/cuda-13.2/bin
}

# Sets KB_TEST_LIBRARIES to the folder of cuRAND, cuBLAS and cuSPARSE: the toolkit's, or the one that need_libraries
# fills. nvcc is asked for its toolkit, since the one on PATH may be a script.
find_libraries() {
  local top
  top=$(nvcc --dryrun -c k.cu 2>&1 | sed -n 's/^#\$ TOP=//p')
  export KB_TEST_LIBRARIES
  for KB_TEST_LIBRARIES in "$top/lib64" "$top/lib" "$KB_TEST_TOOLS/libraries/lib"; do
    ! has_libraries || break
  done
}

has_libraries() {
  local name
  for name in curand cublas cusparse; do
    compgen -G "$KB_TEST_LIBRARIES/lib$name.so*" >/dev/null || return 1
  done
}

need_libraries() {
  need_packages g++ # Even a dry run of nvcc needs it.
  need_nvcc
  find_libraries
  has_libraries ||
    need_conda_environment libraries lib/libcusparse.so.12 libcurand libcublas libcusparse cuda-version=13.2
}

need_linters() {
  need_build_packages
  need_test_packages
  need_packages clang-19 clang-format-14 clang-tidy-22 shellcheck flake8
  need_nvcc
  need_conda_environment oxlint bin/oxlint oxlint
}

need_extra_tools() {
  need_packages redis-server clang-19 chromium chromium-driver python3-selenium zsh groff-base shellcheck \
    cmark-gfm dpkg-dev file
  need_conda_environment current bin/ninja 'cmake>=4' 'ninja>=1.12' ccache sccache actionlint
  need_conda_environment wheel bin/pip scikit-build-core pip
  local version
  for version in "${extra_toolkits[@]}"; do
    need_toolkit "$version"
  done
  need_triton 3.3
  need_triton 3.6
  need_libraries
  need_conda_environment cupti targets/x86_64-linux/include/cupti.h cuda-cupti-dev cuda-nvtx-dev cuda-cudart-dev \
    cuda-crt-dev_linux-64 cuda-version=13.2
}
