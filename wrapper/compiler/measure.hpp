#pragma once

#include "binary/reader.hpp"
#include "compiler/diagnostics.hpp"
#include "compiler/invocation.hpp"

namespace kb {

/// Joins what a finished command printed with what its outputs hold: one result for each output, with
/// absolute sources. The text is the authority; an output that cannot be read costs only the facts that the
/// text lacks.
std::vector<Measurements> measure(const Invocation& invocation, std::vector<Report> reports);

/// The kernels of a binary on its own, and the code in it that has no figures.
Measurements measure_images(std::vector<DeviceImage> images, std::string_view name);

} // namespace kb
