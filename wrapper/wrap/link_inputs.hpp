#pragma once

#include "store/module_state.hpp"
#include "store/record.hpp"

namespace kb {

/// The records of the relocatable objects that a device link takes in, those inside archives too. An archive
/// does not say where its members came from: they are looked for by name, among the module's objects or else
/// under the archive's folder and the working directory, and recognised by their hash.
std::vector<Record> find_link_inputs(const Invocation& link, const std::optional<ModuleSettings>& module);

/// Completes a device link's record from the records of its inputs; see settle(). Kernels that the link
/// dropped are discarded.
void complete_link(Record& link, std::vector<Record> inputs);

} // namespace kb
