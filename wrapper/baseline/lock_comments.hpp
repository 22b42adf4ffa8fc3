#pragma once

#include <string>
#include <string_view>

namespace kb {

/// `text`, a lock file, with the comments of `earlier` that neither it nor `except` has. Each goes before the
/// line that it stood before or, if that is gone, before the next that is still there.
std::string with_comments_of(std::string_view text, std::string_view earlier, std::string_view except = "");

} // namespace kb
