#include "wrap/relay.hpp"

#include "sys/error.hpp"
#include "sys/lines.hpp"
#include "sys/log.hpp"

namespace kb {

namespace {

/// Whether a line that starts so may be part of a report. A compiler's diagnostic can quote anything, so a
/// tool's name further on does not count.
bool may_be_report(std::string_view start) {
  const auto starts_like = [&](std::string_view word) {
    return word.starts_with(start.substr(0, word.size()));
  };
  const std::string_view rest = trim(start.substr(0, 16));
  return starts_like("ptxas") || starts_like("nvlink") ||
         (starts_like("    ") && (rest.empty() || is_digit(rest[0])));
}

Exit start(const Argv& argv, const Variables& variables, const Guardian& guardian,
           const std::function<void(std::string_view)>& observe) {
  log_info("run " + command_text(argv));
  return run_observed(argv, variables, guardian, observe);
}

} // namespace

Exit run_unmeasured(const Invocation& invocation, const Guardian& guardian, const Relay& relay) {
  return start(invocation.launch.argv(), {}, guardian, relay);
}

CompilerRun run_compiler(const Invocation& invocation, const Variables& variables, const Guardian& guardian,
                         const Relay& relay) {
  CompilerRun run;
  ReportReader reader([&](Report&& report) { run.reports.push_back(std::move(report)); });
  bool mixed = false;
  std::string shown;
  const auto is_hidden = [&](std::string_view text) {
    const DiagnosticLine line = parse_diagnostic_line(text);
    try {
      const bool caused =
          line.kind != DiagnosticLine::Kind::foreign && line.prefix.empty() && reader.read(line);
      return caused && !(line.from_linker ? invocation.shows_nvlink : invocation.shows_ptxas);
    } catch (const Error& error) {
      log_warning(error.what());
      mixed = true;
      return !invocation.shows_ptxas;
    }
  };
  LineSplitter lines(k_max_line, [&](std::string_view text, bool whole) {
    if (!(whole && may_be_report(text) && is_hidden(text))) {
      shown += text;
    }
  });
  const auto show = [&] {
    relay(shown);
    shown.clear();
  };

  run.exit = start(measuring_command(invocation), variables, guardian, [&](std::string_view bytes) {
    lines.feed(bytes);
    if (!may_be_report(lines.pending())) {
      lines.flush();
    }
    show();
  });
  lines.finish();
  show();
  reader.finish();
  if (mixed) {
    run.reports.clear(); // No figure is better than another kernel's; the outputs then count as unmeasured.
  }
  return run;
}

} // namespace kb
