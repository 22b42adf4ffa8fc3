#include "report/screens/blame.hpp"

#include "history/exported_build.hpp"
#include "report/screens/explain_changes.hpp"

#include <algorithm>

namespace kb {

namespace {

void write_culprit(Page& page, const Blame& blame, const Kernel& today, std::string_view label) {
  const Commit& commit = blame.first_bad;
  page.heading(blame.also_possible.empty()
                   ? sprint("{} got worse in {}", label, commit.label())
                   : sprint("{} got worse in or just before {}", label, commit.label()));
  page.paragraph(sprint("{}, {}", commit.author, commit.date));
  for (const Commit& merge : blame.merges) {
    page.paragraph("It came in with " + merge.label());
  }
  for (const Commit& other : blame.also_possible) {
    page.paragraph("It may also be the skipped " + other.label());
  }
  for (const auto& [when, study] : {std::pair("Before", &blame.before), std::pair("After", &blame.after)}) {
    if (const std::string& name = study->kernel.name; identity(name) != identity(today.name)) {
      page.paragraph(sprint("{} that commit the kernel was {}.", when, name));
    }
  }
  page.paragraph(sprint("With {} as the baseline:", blame.start.short_id()));
  for (const std::string& reason : blame.reasons) {
    page.bullet(reason);
  }
}

void write_search(Page& page, const Blame& blame, const std::vector<std::string>& caveats) {
  page.heading(
      sprint("Searched {} in {}", count_of(blame.commits, "commit"), count_of(blame.trials, "compile")));
  for (const auto& [commit, reason] : blame.skipped) {
    page.bullet(sprint("Skipped {}: {}", commit.label(), reason));
  }
  if (!blame.borrowed.empty()) {
    page.bullet(borrowed_text(blame.borrowed));
  }
  for (const std::string& caveat : caveats) {
    page.bullet(caveat);
  }
}

} // namespace

std::string render_blame(const Blame& blame, const Kernel& today, std::string_view label,
                         const std::vector<std::string>& caveats, const Context& context) {
  Page page(context.terminal);
  write_culprit(page, blame, today, label);
  page.heading(sprint("From {} to {}", blame.last_good.short_id(), blame.first_bad.short_id()));
  explain_changes(page, blame.before, blame.after, context);
  write_search(page, blame, caveats);
  return page.take();
}

} // namespace kb
