#pragma once

#include <string>
#include <string_view>

// CodeFacts::digest has one hash for each way in which the build compiles the kernel, sorted.

namespace kb {

/// Whether equal digests mean equal code. Those of lock files and of earlier versions are shorter, and do
/// not.
bool is_whole_digest(std::string_view digest);

/// The digest of a kernel that is built in both ways; empty unless both are whole, or they are equal.
std::string united_digest(std::string_view one, std::string_view other);

} // namespace kb
