add_library(kb_settings INTERFACE)
target_include_directories(kb_settings INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(kb_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  -ffunction-sections -fdata-sections $<$<BOOL:${KERNEL_BUDGET_WERROR}>:-Werror>)
# g++ spends much of its time collecting garbage unless it may keep a gigabyte.
target_compile_options(kb_settings INTERFACE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)
target_link_libraries(kb_settings INTERFACE fmt::fmt-header-only Threads::Threads)

# Makes the sources in and under the current folder the library kb_NAME. USES names everything that it may include.
function(kb_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(kb_${name} STATIC ${sources})
  target_link_libraries(kb_${name} PUBLIC kb_settings ${arg_USES})
  if(name STREQUAL "sys")
    target_precompile_headers(kb_sys PRIVATE <algorithm> <filesystem> <functional> <map> <optional> <set>
      <span> <string> <unordered_map> <vector> <fmt/format.h>)
  else()
    target_precompile_headers(kb_${name} REUSE_FROM kb_sys)
  endif()
endfunction()

# Each folder may include only those before it.
set(kb_folders sys model recorder labels sass timing hazards binary compiler store inputs baseline budget profile replay explain tune doctor history compare reuse wrap report cli)
foreach(folder IN LISTS kb_folders)
  add_subdirectory(${folder})
endforeach()
