#include "store/roots.hpp"

#include "sys/text.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

constexpr std::string_view k_build_prefix = "<build>/";

void for_each_place(CodeFacts& facts, const std::function<void(Location&)>& visit) {
  for (Holder& holder : facts.holders) {
    visit(holder.place);
  }
  for (auto* sites : {&facts.sites, &facts.light_sites}) {
    for (HazardSite& site : *sites) {
      std::ranges::for_each(site.locations, visit);
    }
  }
}

std::optional<std::string> relative_to(const Roots& roots, const fs::path& path) {
  if (is_inside(path, roots.build) && !is_inside(roots.project, roots.build)) {
    return sprint("{}{}", k_build_prefix, path.lexically_relative(roots.build).native());
  }
  return is_inside(path, roots.project) ? std::optional(path.lexically_relative(roots.project).native())
                                        : std::nullopt;
}

} // namespace

std::string Roots::portable(const fs::path& path, const SourceTree& tree) const {
  if (project.empty() || !path.is_absolute()) {
    return path;
  }
  if (auto inside = relative_to(*this, path.lexically_normal())) {
    return std::move(*inside);
  }
  // The working directory has its links resolved and CMake's paths do not, so one folder can have two names.
  const Roots real{tree.without_links(project), build.empty() ? build : tree.without_links(build)};
  const fs::path real_path = tree.without_links(path.parent_path()) / path.filename();
  if (auto inside = relative_to(real, real_path)) {
    return std::move(*inside);
  }
  const bool related =
      real.project != "/" && *std::next(real.project.begin()) == *std::next(real_path.begin());
  return reach_out && related ? real_path.lexically_relative(real.project) : path.lexically_normal();
}

fs::path Roots::locate(std::string_view portable) const {
  if (portable.starts_with(k_build_prefix)) {
    return build.empty() ? portable : build / portable.substr(k_build_prefix.size());
  }
  return portable.empty() ? fs::path() : (project / portable).lexically_normal();
}

std::string Roots::display(std::string_view portable) const {
  return printable(display_path(locate(portable)));
}

std::string rebase(const std::string& path, const Roots& from, const Roots& to, const SourceTree& tree) {
  if (path.empty() || path.starts_with(k_build_prefix)) {
    return path;
  }
  // A record from another checkout or machine names the same file by the same relative path.
  const fs::path there = from.locate(path);
  if (!path.starts_with('/') &&
      (from.project == to.project || tree.has_file(to.locate(path)) || !tree.has_file(there))) {
    return path;
  }
  return to.portable(there, tree);
}

void rebase(Measurements& measurements, const Roots& from, const Roots& to, const SourceTree& tree) {
  std::map<std::string, std::string> known;
  const auto change = [&](std::string& path) {
    const auto [entry, is_new] = known.try_emplace(path);
    path = is_new ? entry->second = rebase(path, from, to, tree) : entry->second;
  };
  for (Kernel& kernel : measurements.kernels) {
    change(kernel.source);
    if (kernel.location) {
      change(kernel.location->file);
    }
    for (SpillSite& site : kernel.spill_sites) {
      change(site.file);
    }
    if (kernel.code) {
      for_each_place(*kernel.code, [&](Location& place) { change(place.file); });
    }
  }
  for (Unmeasured& gap : measurements.unmeasured) {
    change(gap.source);
  }
  std::ranges::for_each(measurements.sources, change);
  for (LeftOut& item : measurements.left_out) {
    change(item.path);
  }
  for (FileAdvisory& remark : measurements.advisories) {
    change(remark.source);
  }
}

} // namespace kb
