#include "inputs/reader.hpp"

namespace kb {

extern const InputReader k_triton_reader{.description = "the cache folder of Triton or torch.compile",
                                         .recognises = [](const Input&) { return false; }};

} // namespace kb
