#pragma once

#include "inputs/inputs.hpp"

namespace kb {

/// Names kernels that nothing else tells apart "blend#1", "blend#2" and so on, by rising figures, so that the
/// baseline compares them as a group. It looks only at the records of `inputs.origins`.
void number_namesakes(RawInputs& inputs);

} // namespace kb
