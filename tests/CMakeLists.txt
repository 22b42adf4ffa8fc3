find_package(doctest REQUIRED)
find_package(CUDAToolkit REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE kb_report kb_wrap doctest::doctest)
target_include_directories(unit-tests PRIVATE unit)
target_include_directories(unit-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(unit-tests PRIVATE KB_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# Test code takes long to optimise and gains nothing from it.
target_compile_options(unit-tests PRIVATE -O0)
set_source_files_properties(unit/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME unit COMMAND unit-tests)

# Programs through which the scenarios look at one layer: tools/dump_code.cpp becomes dump-code.
file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.cpp)
foreach(source IN LISTS tool_sources)
  cmake_path(GET source STEM name)
  string(REPLACE _ - name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kb_store)
  target_compile_options(${name} PRIVATE -O0)
endforeach()

if(KERNEL_BUDGET_FUZZ)
  add_subdirectory(fuzz)
else()
  # Never built; it gives clang-tidy their compile commands.
  file(GLOB other_sources fuzz/*.cpp bench/*.cpp)
  add_library(other-sources OBJECT EXCLUDE_FROM_ALL ${other_sources})
  target_link_libraries(other-sources PRIVATE kb_baseline)
  set_target_properties(other-sources PROPERTIES UNITY_BUILD OFF)
endif()
