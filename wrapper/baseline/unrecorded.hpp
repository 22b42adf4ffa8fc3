#pragma once

#include "baseline/scopes.hpp"

// A toolkit, architecture or variant that the baseline has no rows for.

namespace kb {

/// What changed between the nearest recorded scope and one that has no rows.
std::vector<std::string> change_notes(const ScopeRows& scope, const BaselinePolicy& policy);

/// Accepting part of a build makes its toolkit a recorded one. The kernels left out must not pass as new if
/// they are worse than under the toolkit before; these are they.
ScopeRows unrecorded_part(const ScopeRows& scope, const Pairing& pairing, const BaselinePolicy& policy);

} // namespace kb
