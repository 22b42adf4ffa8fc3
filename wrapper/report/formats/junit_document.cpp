#include "report/formats/junit_document.hpp"

#include "report/digest.hpp"
#include "sys/text.hpp"

namespace kb {

std::string JunitDocument::fault(bool is_failure, std::string_view type, std::string_view message,
                                 std::string_view markup) {
  ++(is_failure ? m_failures : m_errors);
  return sprint(R"(<{0} type="{1}" message="{2}">{3}</{0}>)", is_failure ? "failure" : "error", type,
                markup_text(message), markup);
}

std::string JunitDocument::skip(std::string_view reason) {
  ++m_skipped;
  return sprint("<skipped message=\"{}\"/>", markup_text(reason));
}

void JunitDocument::add(const std::string& group, std::string name, std::string_view file,
                        std::string_view markup) {
  // GitLab keeps only one of the cases that share a name.
  if (const int count = ++m_names[group + '\n' + name]; count > 1) {
    name += sprint(" #{}", count);
  }
  m_cases += sprint("    <testcase classname=\"{}\" name=\"{}\"{}>{}</testcase>\n", markup_text(group),
                    markup_text(name), file.empty() ? "" : sprint(" file=\"{}\"", markup_text(file)), markup);
  ++m_tests;
}

std::string JunitDocument::text(std::string_view summary) const {
  return sprint(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}">
{2}    <system-out>{3}</system-out>
  </testsuite>
</testsuites>
)",
      sprint(R"(name="kernel-budget" tests="{}" failures="{}" errors="{}")", m_tests, m_failures, m_errors),
      m_skipped, m_cases, markup_text(summary));
}

} // namespace kb
