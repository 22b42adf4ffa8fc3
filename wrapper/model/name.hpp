#pragma once

#include "model/kernel.hpp"

#include <string_view>

namespace kb {

/// Comes before a Triton kernel's number in its group, as in "scale<warps=4, stages=3, #2>".
constexpr std::string_view k_group_mark = ", #";
/// How a Triton kernel's name goes on after that of its function.
constexpr std::string_view k_launch_options_mark = "<warps=";

/// Longer symbols are kept mangled.
constexpr std::size_t k_max_symbol = std::size_t{1} << 17;

/// `symbol` without what -rdc adds to a static function's and ptxas to a clone's.
std::string_view plain_symbol(std::string_view symbol);

/// The readable name, without a return type and without the namespaces that only name a version, a list of
/// architectures or a file. Text that is not mangled is tidied in the same way.
std::string demangle(std::string_view symbol);

/// For "ns::gemm<float>(float*)": where "ns::gemm" ends, and where "ns::gemm<float>" does.
struct NameParts {
  std::size_t base_end = 0;
  std::size_t arguments_end = 0;
};
NameParts split_name(std::string_view name);

/// The value of a template argument, counted from one; empty if there is none or it is not a whole number.
Figure template_argument(std::string_view name, std::int64_t position);

/// What stays of a name when the kernel is moved, rebuilt or put in an anonymous namespace.
std::string identity(std::string_view name);
/// An identity without the numbers of its lambdas, or its number in a group of Triton kernels. Those shift
/// when one is inserted.
std::string without_lambda_numbers(std::string_view identity);

/// The 2 of "scale<warps=4, stages=3, #2>(…)" or of "work#2(…)"; zero for any other name.
std::int64_t member_number(std::string_view identity);
/// The name of such a member, from one that has no number yet.
std::string with_member_number(std::string_view identity, std::int64_t number);
/// An identity without any parameter list, its own or that of a function around a lambda.
std::string without_parameters(std::string_view identity);
/// The `id` of the JSON report: a hash of source and identity.
std::string kernel_id(const Kernel& kernel);

/// A name of at most `width` columns: no parameter list, and "…" for the deepest template arguments.
std::string short_name(std::string_view name, std::size_t width = 100);
/// "attention::fwd<float, 128> [sm_90]"
std::string kernel_label(std::string_view name, std::string_view arch);

/// A pattern that matches the name. With `exact`, it keeps the parameter list and is not shortened.
std::string pattern_for(std::string_view name, bool exact = false);

} // namespace kb
