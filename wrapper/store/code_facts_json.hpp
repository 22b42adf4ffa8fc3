#pragma once

#include "model/kernel.hpp"
#include "sys/json.hpp"

namespace kb {

/// Adds the members that hold a kernel's code facts to its open object.
void write_code_facts(JsonWriter& json, const std::optional<CodeFacts>& facts);
std::optional<CodeFacts> read_code_facts(const JsonValue& kernel);

} // namespace kb
