#pragma once

#include "history/repository.hpp"

namespace kb {

using FileLines = std::vector<std::string_view>;

/// Calls `visit` with each version of a file along the first parents of `tip`, oldest first, through renames.
/// Git is asked only for the patches, so a line that has not changed is the very same view as before. The
/// views last until this function returns.
void for_each_version(const Repository& repository, const std::string& tip, const std::string& path,
                      const std::function<void(const Commit&, const FileLines&)>& visit);

} // namespace kb
