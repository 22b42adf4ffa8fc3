#pragma once

#include "compiler/diagnostic_line.hpp"

#include <functional>

namespace kb {

/// No name comes near it; a longer line cannot be part of a report.
constexpr std::size_t k_max_line = std::size_t{4} << 20;

/// What one run of ptxas or nvlink printed: one source or link, one architecture.
struct Report {
  /// In the order printed. A function that ptxas seems to have compiled into the kernel before it is
  /// `called`.
  std::vector<Kernel> functions;
  std::vector<std::pair<std::string, Advisory>> advisories; ///< With the symbol that each names, if any.
  std::vector<Unmeasured> unmeasured;
  bool from_linker = false;
};

/// Assembles the lines of one stream of compiler output into reports.
class ReportReader {
public:
  explicit ReportReader(std::function<void(Report&&)> sink) : m_sink(std::move(sink)) {}

  /// Returns whether the line is one that only -v causes. Throws an Error where the output of two compiles is
  /// mixed, because a "Used" line does not say whose it is.
  bool read(const DiagnosticLine& line);
  void finish();

private:
  void begin_entry(const DiagnosticLine& line);
  void read_properties(const DiagnosticLine& line);
  bool read_frame(const DiagnosticLine& line);
  bool read_usage(const DiagnosticLine& line);
  void abandon_entry();
  void flush();

  std::function<void(Report&&)> m_sink;
  Report m_report;
  std::vector<std::pair<std::string, Advisory>> m_early_advisories; ///< They come before their report starts.
  std::vector<std::string> m_unbounded;
  std::optional<std::size_t> m_entry;    ///< The kernel that awaits its "Used" line.
  std::optional<std::size_t> m_function; ///< The function that awaits its frame line.
  bool m_started = false;                ///< We saw the start of this report.
  bool m_seen_kernel = false;
  bool m_standalone = false;  ///< A function came before any kernel, so position ties none to a kernel.
  bool m_interrupted = false; ///< An error or an unknown line came while an entry was open.
  bool m_frame_missed = false;
};

/// The reports in all that one command printed.
std::vector<Report> reports_in_output(std::string_view output);

/// Gives each kernel its callees and advisories. With `separate`, no function is tied to a kernel by
/// position.
Measurements resolve_report(Report&& report, bool separate);

} // namespace kb
