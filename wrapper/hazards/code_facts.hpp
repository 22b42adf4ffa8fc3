#pragma once

#include "model/kernel.hpp"
#include "sass/function.hpp"

namespace kb {

/// The live registers, hazards and assets of a kernel's code. File names are as its line table has them.
CodeFacts facts_of(const Kernel& kernel, const sass::Code& code, const KernelLaunch& launch = {});

} // namespace kb
