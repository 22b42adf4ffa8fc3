# shellcheck shell=bash
# The parts of ./dev that look for faults without running a scenario.

sanitizers='-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'

with_clang=(-DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19)

# Each folder may include only itself and those before it.
check_includes() {
  local folder allowed='' status=0
  for folder in sys model binary compiler store budget analysis report cli; do
    allowed+=${allowed:+|}$folder
    if grep -rnE '^#include "[a-z]+/' "wrapper/$folder" | grep -vE "#include \"($allowed)/"; then
      status=1
    fi
  done
  ((status == 0)) || fail "these includes point the wrong way; see docs/architecture.md"
}

# One translation unit for each folder, so that the standard library is read nine times and not a hundred.
configure_unity() {
  configure "$@" -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DKERNEL_BUDGET_STATIC=OFF
}

lint() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_packages clang-19 clang-format-14 clang-tidy-19 shellcheck flake8
  say "Formatting, includes and scripts"
  find wrapper tests -name '*.[ch]pp' -print0 | xargs -0 clang-format-14 --dry-run --Werror
  check_includes
  find scripts action -name '*.sh' -print0 | xargs -0 shellcheck --external-sources dev .ci/run
  /usr/bin/python3 -m flake8 tests
  say "clang-tidy"
  configure_unity build-lint "${with_clang[@]}" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  run-clang-tidy-19 -p build-lint -quiet -j "$(nproc)" >build-lint/tidy.log 2>&1 ||
    { grep -vE 'warnings? generated|^$|clang-tidy-19 ' build-lint/tidy.log; fail "clang-tidy has findings"; }
}

sanitize() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_packages clang-19 libclang-rt-19-dev
  say "Unit tests under ASan and UBSan"
  configure_unity build-sanitize "${with_clang[@]}" \
    -DCMAKE_CXX_FLAGS="-g1 $sanitizers '-fsanitize-ignorelist=$PWD/tests/sanitizer-ignorelist.txt'"
  cmake --build build-sanitize --parallel "$(nproc)" --target unit-tests
  build-sanitize/tests/unit-tests
}

# fuzz [SECONDS [TARGET...]]
fuzz() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_packages clang-19 libclang-rt-19-dev
  configure_unity build-fuzz -DKERNEL_BUDGET_FUZZ=ON "${with_clang[@]}" \
    -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link $sanitizers"
  cmake --build build-fuzz --parallel "$(nproc)" --target fuzzers
  local target seeds targets=("${@:2}")
  ((${#targets[@]} > 0)) || targets=(compiler_output options_file pattern lock_file binary)
  for target in "${targets[@]}"; do
    case $target in
    compiler_output) seeds=tests/logs ;;
    binary) seeds=tests/data/binaries ;;
    *) seeds=tests/fuzz/seeds/$target ;;
    esac
    say "Fuzzing $target"
    mkdir -p "build-fuzz/corpus/$target"
    "build-fuzz/tests/fuzz/fuzz-$target" -max_total_time="${1:-600}" -timeout=10 -verbosity=0 -print_final_stats=1 \
      -artifact_prefix="build-fuzz/$target-" "build-fuzz/corpus/$target" "$seeds"
  done
}
