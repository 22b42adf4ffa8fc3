#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace kb {

/// JUnit XML as GitLab and Jenkins read it. Parameters named `markup` are XML, and all others plain text.
class JunitDocument {
public:
  /// These two give the element for a case, and count it.
  std::string fault(bool is_failure, std::string_view type, std::string_view message,
                    std::string_view markup);
  std::string skip(std::string_view reason);

  void add(const std::string& group, std::string name, std::string_view file, std::string_view markup);

  std::string text(std::string_view summary) const;

private:
  std::string m_cases;
  std::map<std::string, int> m_names;
  std::int64_t m_tests = 0;
  std::int64_t m_failures = 0;
  std::int64_t m_errors = 0;
  std::int64_t m_skipped = 0;
};

} // namespace kb
