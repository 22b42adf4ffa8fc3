#include "wrap/whole_build.hpp"

#include "sys/text.hpp"

namespace kb {

namespace {

std::string key_of(const Finding& finding) {
  if (finding.doubt) {
    return std::to_string(static_cast<int>(*finding.doubt));
  }
  return finding.kernel == nullptr ? finding.message
                                   : sprint("{} {} {} {} {}", kernel_id(*finding.kernel), finding.arch,
                                            finding.kind_name(), finding.topic(), finding.is_error);
}

} // namespace

SaidByCommands::SaidByCommands(std::vector<Record>& records, Gate& gate) {
  gate.load_baseline();
  for (Record& record : records) {
    gate.prepare(record);
    for (const Finding& finding : gate.judge_record(record).verdict.findings) {
      m_keys.insert(key_of(finding));
    }
  }
}

bool SaidByCommands::leaves(const Finding& finding) const {
  using enum Finding::Kind;
  // Files with no figures, which CMake may not even have made, are left to `check`.
  const bool concerns_build = finding.kernel == nullptr
                                  ? finding.kind == unmatched || finding.kind == no_baseline
                                  : finding.kind != unmeasured;
  return concerns_build && !m_keys.contains(key_of(finding));
}

} // namespace kb
