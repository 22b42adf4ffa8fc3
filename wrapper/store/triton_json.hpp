#pragma once

#include "model/kernel.hpp"
#include "sys/json.hpp"

namespace kb {

/// The "triton" member of a kernel's object. Other kernels have none.
void write_triton_facts(JsonWriter& json, const std::optional<TritonFacts>& facts);
std::optional<TritonFacts> read_triton_facts(JsonValue kernel);

/// The figures of a launch, under the keys that both Triton's metadata and that member give them.
TritonFacts read_triton_launch(JsonValue object);

} // namespace kb
