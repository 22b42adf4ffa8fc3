cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "")
project(filters CUDA)

# Off by default, so that people who only build the project are never gated.
option(CHECK_KERNEL_BUDGET "Fail the build on a kernel over its budget" OFF)
if(CHECK_KERNEL_BUDGET)
  find_package(KernelBudget REQUIRED)
  kernel_budget_enable()
endif()

add_library(filters src/blur.cu src/fade.cu src/histogram.cu)
target_compile_options(filters PRIVATE -lineinfo)
