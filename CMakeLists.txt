cmake_minimum_required(VERSION 3.25)
project(KernelBudget VERSION 0.3.0 LANGUAGES C CXX
  DESCRIPTION "Fails a CUDA build when a kernel goes over its register, spill or shared-memory budget")

option(KERNEL_BUDGET_STATIC "Link libraries statically where an archive exists, for a fast start" ON)
option(KERNEL_BUDGET_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(KERNEL_BUDGET_FUZZ "Build the libFuzzer targets; see ./dev fuzz" OFF)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  include(cmake/Subproject.cmake)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# One translation unit for each folder: the libraries' templates are then compiled far fewer times.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(cmake/Dependencies.cmake)
add_subdirectory(wrapper)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
