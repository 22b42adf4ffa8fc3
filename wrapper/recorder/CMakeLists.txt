# The library that the CUDA driver loads into a profiled program. It needs nothing of CUDA to build, and shows the
# program no symbol but its two entry points.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(kernel-budget-recorder MODULE ${sources})
target_link_libraries(kernel-budget-recorder PRIVATE kb_settings kb::rapidjson kb::xxhash ${CMAKE_DL_LIBS})
# It is in the way of each launch whatever our build type is, and the program has no sanitizer's runtime.
target_compile_options(kernel-budget-recorder PRIVATE -O2 -fno-sanitize=all)
target_link_options(kernel-budget-recorder PRIVATE -fno-sanitize=all LINKER:--gc-sections LINKER:-z,nodelete
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
if(KERNEL_BUDGET_STATIC)
  target_link_options(kernel-budget-recorder PRIVATE -static-libstdc++ -static-libgcc)
endif()
set_target_properties(kernel-budget-recorder PROPERTIES PREFIX "" OUTPUT_NAME recorder
  LIBRARY_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib/kernel-budget>")
