#pragma once

#include "budget/diff.hpp"

// What differs between two profiles, other than code. Times are left out: they always differ.

namespace kb {

/// Adds, for each kernel that continues one of `before`, texts such as "launches 100 -> 200".
void add_launch_changes(const Measurements& before, const Measurements& after, const Verdict& verdict,
                        std::map<const Kernel*, std::vector<std::string>>& texts);

/// Adds an entry for each kind of transfer, and each kernel without code, that came, went or changed.
void add_other_work(const Run& before, const Run& after, Diff& diff);

} // namespace kb
