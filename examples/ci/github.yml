# Copy to .github/workflows/, and replace OWNER and CUDA_IMAGE (any image with nvcc, CMake and curl).
name: kernel budget
on: [push, pull_request]
permissions:
  contents: read
jobs:
  kernels:
    runs-on: ubuntu-latest # No GPU is needed.
    container: CUDA_IMAGE
    steps:
      - uses: actions/checkout@v4
      - name: Install kernel-budget
        run: |
          curl -fsSLO https://github.com/OWNER/kernel-budget/releases/download/v0.1.0/kernel-budget_0.1.0_amd64.deb
          dpkg -i kernel-budget_0.1.0_amd64.deb
      - name: Build, going on after a violation
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-lineinfo -DKERNEL_BUDGET_MODE=warn \
            -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=/usr/share/kernel-budget/Enable.cmake
          cmake --build build --parallel "$(nproc)"
      - uses: OWNER/kernel-budget@v0.1.0
        with:
          inputs: build
