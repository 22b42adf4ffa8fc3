# Gates a project without editing it:
#   cmake -B build -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=PREFIX/share/kernel-budget/Enable.cmake
include("${CMAKE_CURRENT_LIST_DIR}/KernelBudget.cmake")
kernel_budget_enable()
