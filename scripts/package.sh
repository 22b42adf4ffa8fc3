# shellcheck shell=bash
# ./dev package: a tarball and a wheel for every Linux with glibc 2.28 or later.

# The conda packages whose code ends up in the program. elfutils 0.192 has broken archives.
linked_packages=(bzip2 elfutils fmt libarchive liblzma-static libopenssl-static llvmdev lz4-c-static rapidjson spdlog
  tomlplusplus xxhash zlib zstd-static)

# A conda package keeps its licences in the package cache, and not in the environment.
gather_licenses() {
  local package unpacked into=$KB_PORTABLE/licenses.new
  rm -rf "$into"
  mkdir "$into"
  for package in "${linked_packages[@]}"; do
    unpacked=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$KB_PORTABLE/conda-meta/$package"-[0-9]*.json)
    cp -r "$unpacked/info/licenses" "$into/${package%-static}"
  done
  mv "$into" "$KB_PORTABLE/licenses"
}

need_portable_toolchain() {
  export KB_PORTABLE=$KB_TEST_TOOLS/portable
  need_conda_environment portable licenses gxx_impl_linux-64=14 sysroot_linux-64=2.28 "${linked_packages[@]}" \
    'elfutils!=0.192' auditwheel patchelf scikit-build-core pip
  "$KB_PORTABLE/bin/x86_64-conda-linux-gnu-g++" -dumpspecs >"$KB_PORTABLE/plain.specs"
  [[ -d $KB_PORTABLE/licenses ]] || gather_licenses
}

package() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_portable_toolchain
  local work=$PWD/build-portable toolchain=$PWD/cmake/Portable.cmake
  rm -rf dist "$work/wheel"
  say "Building the wheel"
  "$KB_PORTABLE/bin/python" -m pip wheel . --quiet --no-index --no-build-isolation --wheel-dir "$work/wheel" \
    --config-settings=build-dir="$work" --config-settings=cmake.toolchain-file="$toolchain"
  PATH=$KB_PORTABLE/bin:$PATH auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w dist "$work"/wheel/*.whl
  say "Packing the same program as a tarball"
  configure "$work" -DSKBUILD=OFF
  cpack --config "$work/CPackConfig.cmake" -G TGZ -B "$work" >/dev/null
  mv "$work"/*.tar.gz dist
  say "Running both on glibc 2.28"
  scenarios -m portable tests/scenarios
  ls dist/*
}
