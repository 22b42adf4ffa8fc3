# Found by find_package(KernelBudget); it defines kernel_budget_enable().
include("${CMAKE_CURRENT_LIST_DIR}/../../kernel-budget/KernelBudget.cmake")
