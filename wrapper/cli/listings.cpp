#include "cli/listings.hpp"

#include "cli/console.hpp"
#include "cli/settings.hpp"

namespace kb {

void announce_side_compile(const fs::path& source, const std::string& arch) {
  print_error(printable(sprint("kernel-budget: compiling {} for {} to find its lines (--no-lines skips this)",
                               display_path(source), arch)) +
              "\n");
}

Listings listings_for(const Format& format, const Session& session, const Verdict& verdict,
                      const Options& options) {
  if (format.name != "html" || !session.code_files) {
    return {};
  }
  const Roots& roots = session.context.roots;
  CodeFinder finder(*session.code_files, roots,
                    {.may_compile = options.embed_source && may_compile_for_lines(options),
                     .on_compile = announce_side_compile,
                     .may_replace_object = true});
  return find_listings(group_by_kernel(session.inputs, verdict), finder,
                       {.roots = roots, .with_text = options.embed_source});
}

} // namespace kb
