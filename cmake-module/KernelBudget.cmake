#[=======================================================================[.rst:
KernelBudget
------------

Fails the build when a CUDA kernel goes over its budget.

.. code-block:: cmake

  kernel_budget_enable([TARGETS <target>...] [BUDGET <file>] [MODE error|warn|record|off])

``TARGETS`` defaults to every target of the project, those added later too. ``BUDGET`` defaults to the nearest
``kernel-budget.toml`` in or above the top source directory. The cache variables ``KERNEL_BUDGET_MODE`` and
``KERNEL_BUDGET_FILE`` stand above both arguments. In a subproject the call does nothing.

It adds the targets ``kernel-budget-check``, ``kernel-budget-report`` and ``kernel-budget-accept``.
#]=======================================================================]

include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.25)
  message(FATAL_ERROR "The kernel-budget module needs CMake 3.25 or later. With an older one, use "
    "-DCMAKE_CUDA_COMPILER_LAUNCHER=kernel-budget instead.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/KernelBudgetTarget.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KernelBudgetSteps.cmake")

function(kernel_budget_enable)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "BUDGET;MODE" "TARGETS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "kernel_budget_enable: cannot use '${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}'. "
      "The arguments are TARGETS <target>..., BUDGET <file> and MODE <mode>.")
  endif()
  if(DEFINED PROJECT_SOURCE_DIR AND NOT PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
    return()
  endif()
  set(KERNEL_BUDGET_MODE "" CACHE STRING "error, warn, record or off; empty for the project's choice")
  set(KERNEL_BUDGET_FILE "$ENV{KERNEL_BUDGET_FILE}" CACHE FILEPATH "The kernel budget; empty for the project's choice")

  if(arg_BUDGET)
    cmake_path(ABSOLUTE_PATH arg_BUDGET NORMALIZE)
    get_property(earlier GLOBAL PROPERTY _KERNEL_BUDGET_BUDGET)
    if(earlier AND NOT earlier STREQUAL arg_BUDGET)
      message(FATAL_ERROR "kernel_budget_enable: one build has one budget, and this one has ${earlier} already. "
        "Use rules with `source` to treat its parts differently.")
    endif()
    set_property(GLOBAL PROPERTY _KERNEL_BUDGET_BUDGET "${arg_BUDGET}")
  endif()
  if(DEFINED arg_MODE)
    set_property(GLOBAL PROPERTY _KERNEL_BUDGET_MODE "${arg_MODE}")
  endif()
  if(DEFINED arg_TARGETS)
    set_property(GLOBAL APPEND PROPERTY _KERNEL_BUDGET_TARGETS ${arg_TARGETS})
  else()
    set_property(GLOBAL PROPERTY _KERNEL_BUDGET_ALL TRUE)
  endif()

  get_property(scheduled GLOBAL PROPERTY _KERNEL_BUDGET_SCHEDULED)
  if(NOT scheduled)
    set_property(GLOBAL PROPERTY _KERNEL_BUDGET_SCHEDULED TRUE)
    # Deferred twice, to come after the project's own deferred calls.
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL cmake_language DEFER CALL _kernel_budget_apply)
  endif()
endfunction()

function(_kernel_budget_choose_mode result)
  get_property(mode GLOBAL PROPERTY _KERNEL_BUDGET_MODE)
  if(NOT "${KERNEL_BUDGET_MODE}" STREQUAL "")
    set(mode "${KERNEL_BUDGET_MODE}")
  elseif("${mode}" STREQUAL "")
    set(mode error)
  endif()
  string(TOLOWER "${mode}" mode)
  if(NOT mode MATCHES "^(error|warn|record|off)$")
    message(FATAL_ERROR "The kernel-budget mode '${mode}' should be error, warn, record or off.")
  endif()
  set(${result} "${mode}" PARENT_SCOPE)
endfunction()

function(_kernel_budget_choose_budget result)
  get_property(budget GLOBAL PROPERTY _KERNEL_BUDGET_BUDGET)
  if(KERNEL_BUDGET_FILE)
    cmake_path(ABSOLUTE_PATH KERNEL_BUDGET_FILE BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" NORMALIZE OUTPUT_VARIABLE budget)
  endif()
  if(budget AND NOT EXISTS "${budget}")
    message(WARNING "The kernel budget ${budget} does not exist. Until it does, kernels are recorded but not checked.")
  elseif(NOT budget)
    set(folder "${CMAKE_SOURCE_DIR}")
    while(NOT EXISTS "${folder}/kernel-budget.toml" AND NOT folder STREQUAL "/")
      cmake_path(GET folder PARENT_PATH folder)
    endwhile()
    if(NOT EXISTS "${folder}/kernel-budget.toml")
      set(folder "${CMAKE_SOURCE_DIR}")
    endif()
    cmake_path(APPEND folder kernel-budget.toml OUTPUT_VARIABLE budget)
  endif()
  set(${result} "${budget}" PARENT_SCOPE)
endfunction()

# Appends the targets that compile anything to `targets`, and those of them that `all` builds to `default_targets`.
function(_kernel_budget_collect directory excluded)
  get_property(directory_excluded DIRECTORY "${directory}" PROPERTY EXCLUDE_FROM_ALL)
  if(directory_excluded)
    set(excluded TRUE)
  endif()
  get_property(here DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS here)
    get_property(type TARGET ${target} PROPERTY TYPE)
    get_property(target_excluded TARGET ${target} PROPERTY EXCLUDE_FROM_ALL)
    if(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      list(APPEND targets ${target})
      if(NOT excluded AND NOT target_excluded)
        list(APPEND default_targets ${target})
      endif()
    endif()
  endforeach()
  get_property(subdirectories DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  # With FetchContent, the tool's own targets are part of the build.
  get_property(own GLOBAL PROPERTY _KERNEL_BUDGET_OWN_DIRECTORY)
  list(REMOVE_ITEM subdirectories "${own}")
  foreach(subdirectory IN LISTS subdirectories)
    _kernel_budget_collect("${subdirectory}" ${excluded})
  endforeach()
  return(PROPAGATE targets default_targets)
endfunction()

function(_kernel_budget_apply)
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "The kernel-budget module needs a Ninja or Makefile generator, not ${CMAKE_GENERATOR}.")
  endif()
  set(targets "")
  set(default_targets "")
  _kernel_budget_collect("${CMAKE_SOURCE_DIR}" FALSE)
  get_property(all GLOBAL PROPERTY _KERNEL_BUDGET_ALL)
  get_property(named GLOBAL PROPERTY _KERNEL_BUDGET_TARGETS)
  set(chosen "")
  foreach(target IN LISTS named)
    if(TARGET ${target})
      get_property(real TARGET ${target} PROPERTY NAME)
    endif()
    if(NOT TARGET ${target} OR NOT real IN_LIST targets)
      message(FATAL_ERROR "kernel_budget_enable: '${target}' is not an executable or a compiled library of this project.")
    endif()
    list(APPEND chosen ${real})
  endforeach()
  if(all)
    set(chosen ${targets})
  endif()
  list(REMOVE_DUPLICATES chosen)

  # The functions below read these three.
  cmake_path(SET kb_program NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../bin/kernel-budget")
  set(kb_state "${CMAKE_BINARY_DIR}/CMakeFiles/kernel-budget")
  set(kb_build_option "--cmake-build=${CMAKE_BINARY_DIR}")

  _kernel_budget_add_recheck("${chosen}")
  set(listing "")
  foreach(target IN LISTS chosen)
    _kernel_budget_wire_target(${target})
    _kernel_budget_list_target(${target} listing)
  endforeach()
  file(GENERATE OUTPUT "${kb_state}/objects-$<CONFIG>" CONTENT "${listing}")
  _kernel_budget_add_finish("${chosen}" "${default_targets}")
  _kernel_budget_add_commands()
endfunction()

cmake_policy(POP)
