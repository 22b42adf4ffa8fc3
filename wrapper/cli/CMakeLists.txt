kb_library(cli USES kb_report kb_wrap kb_doctor kb_profile kb::boost_program_options)

add_executable(kernel-budget main.cpp)
target_link_libraries(kernel-budget PRIVATE kb_cli)
add_dependencies(kernel-budget kernel-budget-recorder)
target_link_options(kernel-budget PRIVATE LINKER:--gc-sections LINKER:--as-needed)
if(KERNEL_BUDGET_STATIC)
  target_link_options(kernel-budget PRIVATE -static-libstdc++ -static-libgcc)
endif()
# The generator expression keeps a multi-configuration generator from adding a folder.
set_target_properties(kernel-budget PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
