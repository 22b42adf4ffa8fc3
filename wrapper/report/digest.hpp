#pragma once

#include "report/view.hpp"

// What the formats for CI and for the browser have in common.

namespace kb {

/// "Over budget", "Within budget", "Could not tell", "No budget", "Nothing enforced" or "Hazards".
std::string_view headline(const View& view);

/// Errors before warnings, what we could not tell before violations, hazards and spills before the other
/// metrics, and then the furthest past its limit.
std::vector<const Finding*> worst_first(const Verdict& verdict);
/// Whether `a` comes before `b` in that order.
bool is_graver(const Finding& a, const Finding& b);

bool is_about_spills(const Finding& finding);

/// The lines under a finding's message: the rule behind it, its notes and where the kernel spills.
std::vector<std::string> finding_details(const Finding& finding, const Context& context);

/// "blur [sm_86] drifted: registers 21 -> 23"
std::string drift_message(const Drift& drift, const Labels& labels);

/// "a, b and c", or "a, b, c and 4 more". There must be at least one.
std::string short_list(std::vector<std::string> items, std::size_t most);

/// "src/a.cu:41", or only the file if the line is unknown.
std::string place_text(const Location& place);

/// A stored path relative to the repository's root; empty if it is not in the repository.
std::string repository_path(std::string_view portable, const Context& context);

/// Where in the repository a finding belongs: its own place, else its kernel's source, else its rule in the
/// budget file. The file is empty if none of these is in the repository.
Location repository_place(const Finding& finding, const Context& context);

/// A finding's message for showing at `place`. It names the finding's own place where that is another.
std::string message_at(const Location& place, const Finding& finding, const Context& context);

/// Whether an entry gets a row: a device function does only if it spills and no kernel answers for that.
bool is_listed(const Kernel& kernel);

/// Text for an element or an attribute of XML or HTML, without the characters that XML cannot hold.
std::string markup_text(std::string_view text);

} // namespace kb
