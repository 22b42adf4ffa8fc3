find_package(doctest REQUIRED)
find_package(CUDAToolkit REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE kb_report doctest::doctest)
target_include_directories(unit-tests PRIVATE unit)
target_include_directories(unit-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(unit-tests PRIVATE KB_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# Test code takes long to optimise and gains nothing from it.
target_compile_options(unit-tests PRIVATE -O0)
add_test(NAME unit COMMAND unit-tests)
