#pragma once

// What `kernel-budget profile` and the recorder agree on. docs/formats.md describes the files.

namespace kb::recorder {

constexpr int k_profile_version = 1;

constexpr const char* k_parts_folder =
    "recording"; ///< In a profile that is under way: a file for each process.
constexpr const char* k_code_folder = "code";

constexpr const char* k_profile_variable = "KERNEL_BUDGET_RECORDER_PROFILE";
/// A folder that only the user can read. It gets each process's file once more, with the arguments.
constexpr const char* k_private_variable = "KERNEL_BUDGET_RECORDER_PRIVATE";
/// The libraries to try, one a line.
constexpr const char* k_cupti_variable = "KERNEL_BUDGET_RECORDER_CUPTI";
constexpr const char* k_range_variable = "KERNEL_BUDGET_RECORDER_RANGE";
constexpr const char* k_skipped_range_variable = "KERNEL_BUDGET_RECORDER_SKIPPED_RANGE";

} // namespace kb::recorder
