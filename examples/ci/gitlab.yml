# Add to .gitlab-ci.yml, and replace CUDA_IMAGE with an image that has nvcc, CMake and kernel-budget.
kernel-budget:
  image: CUDA_IMAGE
  variables:
    KB_PREFIX: /usr # Where kernel-budget is installed.
  script:
    # Warn mode goes on after a violation, so that one run lists them all.
    - >-
      cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-lineinfo -DKERNEL_BUDGET_MODE=warn
      -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES="$KB_PREFIX/share/kernel-budget/Enable.cmake"
    - cmake --build build --parallel "$(nproc)"
    - kernel-budget report --format json -o kernels.json build
    - kernel-budget check --format html -o kernels.html build || true
    - kernel-budget check --format junit -o kernels.xml build || true
    - kernel-budget check build
  artifacts:
    when: always
    expose_as: kernel budget
    paths: [kernels.html, kernels.json]
    reports:
      junit: kernels.xml

# Remove this job if you have no runner with a GPU.
kernel-times:
  image: CUDA_IMAGE
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    BUILD: cmake -B build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_FLAGS=-lineinfo && cmake --build build --parallel
  script:
    - sh -c "$BUILD"
    - >-
      kernel-budget compare --rev "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --build "$BUILD" --reports times
      -- ctest --test-dir build
  artifacts:
    when: always
    paths: [times]
    reports:
      junit: times/compare.xml
