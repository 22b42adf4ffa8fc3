# Copy to .github/workflows/, and replace OWNER and CUDA_IMAGE (Debian 12, Ubuntu 24.04 or later, with nvcc and git).
name: kernel budget
on: [push, pull_request]
permissions:
  contents: read
jobs:
  kernels:
    runs-on: ubuntu-latest # No GPU is needed.
    container: CUDA_IMAGE
    outputs:
      code: ${{ steps.budget.outputs.code }}
    env:
      BUILD: >-
        cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-lineinfo -DKERNEL_BUDGET_MODE=warn
        -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=/usr/share/kernel-budget/Enable.cmake
        && cmake --build build --parallel "$(nproc)"
    steps:
      - uses: actions/checkout@v4
      - name: Install kernel-budget # It takes a few minutes, so put it in the image if you can.
        run: |
          git clone --depth 1 https://github.com/OWNER/kernel-budget.git /tmp/kernel-budget
          /tmp/kernel-budget/dev build
          cmake --install /tmp/kernel-budget/build --prefix /usr
      - name: Build, going on after a violation
        run: sh -c "$BUILD"
      # These two steps and `base` tell whose code changed. They double the build, unless it has a compiler cache.
      - if: github.event_name == 'pull_request'
        uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - if: github.event_name == 'pull_request'
        run: cd base && sh -c "$BUILD"
      - id: budget
        uses: OWNER/kernel-budget@main
        with:
          inputs: build
          base: ${{ github.event_name == 'pull_request' && 'base/build' || '' }}

  # Remove this job if you have no runner with a GPU. It needs nvcc, CMake and kernel-budget, and runs the pull
  # request's code, so it is kept from forks. It is skipped if no kernel's code changed; drop that condition to
  # time changes to the host's code too, such as another launch.
  times:
    needs: kernels
    if: >-
      !cancelled() && needs.kernels.outputs.code != 'same' && github.event_name == 'pull_request'
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    timeout-minutes: 60
    env:
      BUILD: cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-lineinfo && cmake --build build --parallel
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The pull request's merge, and the base that is its first parent.
      - run: sh -c "$BUILD"
      - uses: OWNER/kernel-budget@main
        with:
          command: ctest --test-dir build
          rev: HEAD^
          build: ${{ env.BUILD }}
          artifact: kernel-times
