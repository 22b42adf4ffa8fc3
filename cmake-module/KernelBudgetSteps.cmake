# The targets that kernel_budget_enable() adds.

# Runs before every target of every build, and compares the contents of the budget and the baseline, and the mode, with
# those that it last saw. If they differ, it touches the trigger of each target that is now in violation. The wrapper
# lists that trigger in every depfile. As a by-product, a trigger that is left alone rebuilds nothing under Ninja.
function(_kernel_budget_add_recheck targets)
  _kernel_budget_choose_mode(mode)
  _kernel_budget_choose_budget(budget)
  set(settings "build ${CMAKE_BINARY_DIR}\nbudget ${budget}\nmode ${mode}\ngenerator ${CMAKE_GENERATOR}\n")
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
      string(APPEND settings "variant ${configuration}\n")
    endforeach()
  else()
    string(APPEND settings "variant ${CMAKE_BUILD_TYPE}\n")
  endif()
  # Like file(GENERATE), this leaves an unchanged file's time alone.
  file(CONFIGURE OUTPUT "${kb_state}/settings" CONTENT "@settings@" @ONLY)

  set(triggers ${targets})
  list(TRANSFORM triggers PREPEND "${kb_state}/trigger-$<CONFIG>-")
  add_custom_target(kernel-budget-recheck
    COMMAND "${kb_program}" cmake-recheck "${kb_build_option}" "--cmake-target=/$<CONFIG>"
    BYPRODUCTS "${kb_state}/checked-$<CONFIG>" ${triggers}
    COMMENT "Looking for a change of the kernel budget"
    VERBATIM)
  get_property(built_here GLOBAL PROPERTY _KERNEL_BUDGET_OWN_DIRECTORY)
  if(built_here)
    add_dependencies(kernel-budget-recheck kernel-budget)
  endif()
endfunction()

# Runs at the end of a full build, for what no single command can see, such as a pattern that matches nothing.
function(_kernel_budget_add_finish targets default_targets)
  set(objects "")
  set(awaited kernel-budget-recheck)
  foreach(target IN LISTS targets)
    if(target IN_LIST default_targets)
      list(APPEND objects "$<TARGET_OBJECTS:${target}>")
      list(APPEND awaited ${target})
    endif()
  endforeach()
  add_custom_command(OUTPUT "${kb_state}/finished-$<CONFIG>"
    COMMAND "${kb_program}" cmake-finish "${kb_build_option}" "--cmake-target=/$<CONFIG>"
    COMMAND "${CMAKE_COMMAND}" -E touch "${kb_state}/finished-$<CONFIG>"
    DEPENDS "${kb_state}/checked-$<CONFIG>" ${objects}
    COMMENT "Checking the budget's rules against the whole build"
    VERBATIM)
  add_custom_target(kernel-budget-finish ALL DEPENDS "${kb_state}/finished-$<CONFIG>")
  add_dependencies(kernel-budget-finish ${awaited})
endfunction()

# These read what is there and build nothing, so that they work on a build that has just failed.
function(_kernel_budget_add_commands)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(inputs "${CMAKE_BINARY_DIR}")
  if(multi_config)
    list(PREPEND inputs "--variant=$<CONFIG>")
  endif()
  foreach(command check report accept)
    string(REPLACE accept "baseline;accept" words ${command})
    add_custom_target(kernel-budget-${command} COMMAND "${kb_program}" ${words} ${inputs}
      WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" USES_TERMINAL VERBATIM)
  endforeach()
endfunction()
