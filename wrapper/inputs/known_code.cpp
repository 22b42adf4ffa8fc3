#include "inputs/known_code.hpp"

#include "compiler/measure.hpp"
#include "model/arch.hpp"
#include "model/metric.hpp"
#include "model/settle.hpp"
#include "sys/error.hpp"

#include <algorithm>
#include <map>

namespace kb {

namespace {

bool is_no_larger(const Kernel& copy, const Kernel& known) {
  return std::ranges::all_of(metrics(), [&](const Metric& metric) {
    // Only a binary shows all of a kernel's constant banks.
    const Amount limit = metric.id == MetricId::constant_memory ? Amount() : metric.read(known, {}).value;
    return !limit || metric.read(copy, {}).value <= limit;
  });
}

} // namespace

DeviceCode read_device_code(const FoundFile& file) {
  DeviceCode code;
  std::map<std::string, std::vector<DeviceImage>> by_member;
  try {
    for (DeviceImage& image : images_in(file, {})) {
      by_member[image.member].push_back(std::move(image));
    }
  } catch (const Error& error) {
    code.problem = file.problem_in(error);
  }
  for (auto& [member, images] : by_member) {
    const bool is_data = std::ranges::all_of(images, &DeviceImage::is_data);
    Measurements found = measure_images(std::move(images), file.place);
    settle(found);
    if (!found.kernels.empty() || !found.unmeasured.empty()) {
      code.parts.push_back({member, std::move(found), is_data});
    }
  }
  return code;
}

void KnownCode::add(const Measurements& measurements) {
  for (const Kernel& kernel : measurements.kernels) {
    m_kernels.emplace(kernel.symbol, &kernel);
  }
  for (const Unmeasured& gap : measurements.unmeasured) {
    m_unmeasured_architectures.insert(gap.arch);
    m_compiled_at_link = m_compiled_at_link || gap.kind == Gap::awaiting_link;
  }
}

bool KnownCode::covers(const Kernel& kernel) const {
  const auto [first, last] = m_kernels.equal_range(kernel.symbol);
  return kernel.is_function || std::any_of(first, last, [&](const auto& entry) {
           return same_chip(entry.second->arch, kernel.arch) && is_no_larger(kernel, *entry.second);
         });
}

bool KnownCode::awaits(const Kernel& kernel) const {
  const auto [first, last] = m_kernels.equal_range(kernel.symbol);
  const bool is_provisional =
      std::any_of(first, last, [](const auto& entry) { return entry.second->provisional; });
  const bool is_settled = std::any_of(first, last, [](const auto& entry) { return entry.second->linked; });
  return kernel.linked && !is_settled && (is_provisional || m_compiled_at_link);
}

bool KnownCode::covers(const Measurements& measurements) const {
  const auto is_known_kernel = [&](const Kernel& kernel) { return covers(kernel) || awaits(kernel); };
  const auto is_known_gap = [&](const Unmeasured& gap) {
    return gap.kind == Gap::partial || m_unmeasured_architectures.contains(gap.arch);
  };
  return std::ranges::all_of(measurements.kernels, is_known_kernel) &&
         std::ranges::all_of(measurements.unmeasured, is_known_gap);
}

} // namespace kb
