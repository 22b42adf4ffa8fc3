#pragma once

#include "cli/session.hpp"

namespace kb {

/// Says on standard error that a compile is about to start.
void announce_side_compile(const fs::path& source, const std::string& arch);

/// The kernels' source lines, if the format shows them.
Listings listings_for(const Format& format, const Session& session, const Verdict& verdict,
                      const Options& options);

} // namespace kb
