# Puts one target's compiles and its device link under kernel-budget.

# The value that a RULE_LAUNCH_* property has for the target, wherever it is set.
function(_kernel_budget_rule_launcher target property result)
  get_property(directory TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(value TARGET ${target} PROPERTY ${property})
  if(NOT value)
    get_property(value DIRECTORY "${directory}" PROPERTY ${property})
  endif()
  if(NOT value)
    get_property(value GLOBAL PROPERTY ${property})
  endif()
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# RULE_LAUNCH_* properties are pasted into a shell command, inside a Makefile or a Ninja file.
function(_kernel_budget_shell_word text result)
  string(REGEX REPLACE "([\\\"`$])" "\\\\\\1" text "${text}")
  string(REPLACE "$" "$$" text "${text}")
  set(${result} "\"${text}\"" PARENT_SCOPE)
endfunction()

# Makes `command` the outermost part of a RULE_LAUNCH_* property. A cache outside us would hide its hits from us,
# or take us for the compiler.
function(_kernel_budget_prepend_launcher target property command)
  _kernel_budget_rule_launcher(${target} ${property} launcher)
  if(launcher MATCHES "ctest\"? --(launch|instrument)" OR (launcher MATCHES "[;&|`]|\\$\\(" AND NOT launcher MATCHES "cache"))
    set(launcher "${launcher} ${command}")
  elseif(launcher MATCHES "[;&|`]|\\$\\(")
    message(FATAL_ERROR "kernel-budget must run outside any compiler cache, but cannot be put before the shell "
      "command in ${property} (${launcher}). Unset that property, and name the cache in "
      "CMAKE_CUDA_COMPILER_LAUNCHER and CMAKE_CXX_COMPILER_LAUNCHER instead.")
  elseif(launcher MATCHES "^ *[A-Za-z_][A-Za-z0-9_]*=")
    set(launcher "${command} env ${launcher}")
  else()
    set(launcher "${command} ${launcher}")
  endif()
  set_property(TARGET ${target} PROPERTY ${property} "${launcher}")
endfunction()

function(_kernel_budget_wire_target target)
  add_dependencies(${target} kernel-budget-recheck)
  get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
  set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
    "${kb_program}" "${kb_build_option}" "--cmake-target=${target}/$<CONFIG>" ${launcher})
  _kernel_budget_shell_word("${kb_program}" program)
  # We then stand twice in the command, and the outer one takes the place of the inner.
  _kernel_budget_rule_launcher(${target} RULE_LAUNCH_COMPILE launcher)
  if(launcher)
    _kernel_budget_prepend_launcher(${target} RULE_LAUNCH_COMPILE "${program}")
  endif()

  # Only RULE_LAUNCH_LINK reaches `nvcc -dlink`. It also precedes host links and ar, which we just run.
  _kernel_budget_shell_word("${kb_build_option}" build_option)
  _kernel_budget_prepend_launcher(${target} RULE_LAUNCH_LINK "${program} ${build_option}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${kb_state}/trigger-$<CONFIG>-${target}")
endfunction()

# Appends the target's objects and device link to the list that the program reads, and has `clean` remove what we
# put beside them. Globbing would not do: a removed source leaves its files behind.
function(_kernel_budget_list_target target result)
  get_property(source_dir TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(binary_dir TARGET ${target} PROPERTY BINARY_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  set(text "target ${target}\n")
  set(ours "\\.(cu\\.o|cubin|fatbin)$")
  list(FILTER sources EXCLUDE REGEX "\\$<|\\.cu$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_dir}" NORMALIZE)
    get_source_file_property(language "${source}" TARGET_DIRECTORY ${target} LANGUAGE)
    if(language STREQUAL "CUDA")
      cmake_path(GET source FILENAME name)
      string(REPLACE " " "_" name "${name}") # As CMake does in an object's name.
      string(APPEND text "cuda ${name}\n")
      set(ours ".")
    endif()
  endforeach()
  string(APPEND text "object $<JOIN:$<TARGET_OBJECTS:${target}>,\nobject >\n")

  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(link "CMakeFiles/${target}.dir/$<$<BOOL:${multi_config}>:$<CONFIG>/>cmake_device_link.o")
  # CMake 3.25's Ninja generators put it under the top directory; later ones, and Makefiles, under the target's.
  set(folders "${binary_dir}" "${CMAKE_BINARY_DIR}")
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    string(APPEND text "link ${folder}/${link}\n")
    set_property(TARGET ${target} APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${folder}/${link}.kernels.json")
  endforeach()
  set(objects "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,${ours}>")
  foreach(suffix .kernels.json .kernels.state .kernels.held)
    set_property(TARGET ${target} APPEND PROPERTY ADDITIONAL_CLEAN_FILES
      "$<$<BOOL:${objects}>:$<JOIN:${objects},${suffix}$<SEMICOLON>>${suffix}>")
  endforeach()
  set(${result} "${${result}}${text}" PARENT_SCOPE)
endfunction()
