#pragma once

#include "model/kernel.hpp"
#include "sys/json.hpp"

#include <span>

namespace kb {

/// The version of records and JSON reports, which docs/formats.md describes.
constexpr std::int64_t k_schema = 1;
constexpr std::size_t k_max_json_bytes = std::size_t{1} << 30;

/// Adds members to the object of the kernel with that index.
using KernelExtras = std::function<void(JsonWriter&, std::size_t)>;

/// Writes the members that a record and a report share, into an open object. `order` is that of the kernels,
/// if it is not the one that they have. `ignored` is what a budget left out; it is listed, but not read back.
void write_measurements(JsonWriter& json, const Measurements& measurements,
                        const std::vector<std::size_t>& order = {}, const KernelExtras& extras = {},
                        std::span<const LeftOut> ignored = {});

/// Refuses a newer schema, and anything that is not ours, with an Error that lacks the file's name.
Measurements read_measurements(JsonValue root);

} // namespace kb
