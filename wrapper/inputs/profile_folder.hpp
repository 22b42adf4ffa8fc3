#pragma once

#include "inputs/folder_listing.hpp"
#include "inputs/inputs.hpp"

namespace kb {

/// Adds the kernels that ran, with their code and launches, and the rest of the run.
void read_profile_folder(const fs::path& folder, const InputOptions& options, RawInputs& inputs);

/// The folders that are profiles. The folders of their code are taken out of the list.
std::vector<fs::path> take_profiles(std::vector<ListedFolder>& folders);

} // namespace kb
