# shellcheck shell=bash
# The parts of ./dev that look for faults without running a scenario.

sanitizers='-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'

# Each folder may include only itself and those before it.
check_includes() {
  local folders folder allowed='' status=0
  read -ra folders < <(sed -n 's/^set(kb_folders \(.*\))$/\1/p' wrapper/CMakeLists.txt)
  for folder in "${folders[@]}"; do
    allowed+=${allowed:+|}$folder
    if grep -rnE '^#include "[a-z]+/' "wrapper/$folder" | grep -vE "#include \"($allowed)/"; then
      status=1
    fi
  done
  ((status == 0)) || fail "these includes point the wrong way; see docs/architecture.md"
}

# configure_with_clang DIRECTORY [OPTION...]
configure_with_clang() {
  configure "$@" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None
}

lint() {
  need_linters
  say "Formatting, includes and scripts"
  find wrapper tests -name '*.[ch]pp' -print0 | xargs -0 clang-format-14 --dry-run --Werror
  check_includes
  find scripts action -name '*.sh' -print0 | xargs -0 shellcheck --external-sources dev .ci/run cmake/wheel-nvcc.sh
  /usr/bin/python3 -m flake8 tests examples scripts
  (cd wrapper/report/formats/html_page && "$KB_TEST_TOOLS/oxlint/bin/oxlint" --deny-warnings .)
  say "clang-tidy"
  configure_with_clang build-lint -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  run-clang-tidy-22 -p build-lint -quiet -j "$(nproc)" >build-lint/tidy.log 2>&1 ||
    { grep -vE 'warnings? generated|^$|clang-tidy-22 ' build-lint/tidy.log; fail "clang-tidy has findings"; }
}

sanitize() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_packages clang-19 libclang-rt-19-dev
  say "The unit tests and a set of scenarios under ASan and UBSan"
  configure_with_clang build-sanitize -DKERNEL_BUDGET_STATIC=OFF \
    -DCMAKE_CXX_FLAGS="-w -g1 $sanitizers '-fsanitize-ignorelist=$PWD/tests/sanitizer-ignorelist.txt'"
  cmake --build build-sanitize --parallel "$(nproc)" --target unit-tests kernel-budget
  build-sanitize/tests/unit-tests &
  local unit_tests=$!
  # A finding must not look like one of the program's own exit statuses.
  ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 KB_TEST_PREFIX=$PWD/build-sanitize \
    scenarios -m sanitized tests/scenarios
  wait "$unit_tests"
  say "The scenarios that keep threads busy under ThreadSanitizer"
  configure_with_clang build-threads -DKERNEL_BUDGET_STATIC=OFF -DBUILD_TESTING=OFF \
    -DCMAKE_CXX_FLAGS="-w -g1 -fsanitize=thread"
  cmake --build build-threads --parallel "$(nproc)" --target kernel-budget
  TSAN_OPTIONS='exitcode=99 halt_on_error=1' KB_TEST_PREFIX=$PWD/build-threads scenarios -m threaded tests/scenarios
}

# fuzz [SECONDS [TARGET...]]
fuzz() {
  need_nvcc
  need_build_packages
  need_test_packages
  need_packages clang-19 libclang-rt-19-dev
  configure_with_clang build-fuzz -DKERNEL_BUDGET_FUZZ=ON -DKERNEL_BUDGET_STATIC=OFF \
    -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link $sanitizers '-fsanitize-ignorelist=$PWD/tests/sanitizer-ignorelist.txt'"
  cmake --build build-fuzz --parallel "$(nproc)" --target fuzzers
  local target seeds targets=("${@:2}")
  ((${#targets[@]} > 0)) || targets=(compiler_output options_file pattern lock_file binary sass profile)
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
