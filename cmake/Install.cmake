# Lays the build directory out like an installation, and installs that. The program and the module find each other
# by relative paths, so the folders are fixed, and the whole can be moved.

include(CMakePackageConfigHelpers)

set(kb_root "")
if(SKBUILD)
  # pip unpacks a wheel's data into the prefix of the environment.
  set(kb_root "${SKBUILD_DATA_DIR}/")
endif()

function(kb_add_data destination)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    configure_file("${file}" "${destination}/${name}" COPYONLY)
  endforeach()
  if(PROJECT_IS_TOP_LEVEL)
    install(FILES ${ARGN} DESTINATION "${kb_root}${destination}")
  endif()
endfunction()

kb_add_data(share/kernel-budget cmake-module/Enable.cmake cmake-module/KernelBudget.cmake
  cmake-module/KernelBudgetSteps.cmake cmake-module/KernelBudgetTarget.cmake)
kb_add_data(share/kernel-budget config/kernel-budget.schema.json)
kb_add_data(share/bash-completion/completions shell/kernel-budget.bash)
kb_add_data(share/zsh/site-functions shell/_kernel-budget)
kb_add_data(share/man/man1 docs/kernel-budget.1)
kb_add_data(share/kernel-budget/starters config/no-spills.toml config/occupancy.toml config/ratchet.toml)
kb_add_data(share/cmake/KernelBudget cmake-module/KernelBudgetConfig.cmake)
set(kb_version_file "${PROJECT_BINARY_DIR}/share/cmake/KernelBudget/KernelBudgetConfigVersion.cmake")
write_basic_package_version_file("${kb_version_file}" COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

set(kb_drop_in "${PROJECT_BINARY_DIR}/libexec/kernel-budget/nvcc")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/libexec/kernel-budget")
file(CREATE_LINK ../../bin/kernel-budget "${kb_drop_in}" SYMBOLIC)

if(PROJECT_IS_TOP_LEVEL)
  install(TARGETS kernel-budget DESTINATION "${kb_root}bin")
  install(TARGETS kernel-budget-recorder DESTINATION "${kb_root}lib/kernel-budget")
  if(SKBUILD)
    install(PROGRAMS cmake/wheel-nvcc.sh DESTINATION "${kb_root}libexec/kernel-budget" RENAME nvcc)
  else()
    install(FILES "${kb_drop_in}" DESTINATION "${kb_root}libexec/kernel-budget")
  endif()
  install(FILES "${kb_version_file}" DESTINATION "${kb_root}share/cmake/KernelBudget")
  install(FILES LICENSE README.md DESTINATION "${kb_root}share/doc/kernel-budget")
  install(DIRECTORY docs DESTINATION "${kb_root}share/doc/kernel-budget" PATTERN "*.1" EXCLUDE)
  include(cmake/Packages.cmake)
else()
  # Pulled in by FetchContent or add_subdirectory: the project gets the module, and installs nothing of ours.
  set_property(GLOBAL PROPERTY _KERNEL_BUDGET_OWN_DIRECTORY "${PROJECT_SOURCE_DIR}")
  include("${PROJECT_BINARY_DIR}/share/kernel-budget/KernelBudget.cmake")
endif()
