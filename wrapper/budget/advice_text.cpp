#include "budget/advice_text.hpp"

#include "budget/triton_cures.hpp"
#include "sys/text.hpp"

namespace kb {

bool has_worked_cure(const Kernel& kernel, const Advice& advice) {
  return !advice.cure.empty() && !kernel.triton;
}

std::string_view cure_for(const Kernel& kernel, const hazards::Cause& cause, const Advice& advice) {
  return has_worked_cure(kernel, advice) ? advice.cure : cure_for(kernel, cause);
}

std::string saving_text(const Advice& advice) {
  return sprint("would save about {}% of its time{}{}", advice.saving,
                advice.unless.empty() ? "" : ", unless ", printable(advice.unless));
}

} // namespace kb
