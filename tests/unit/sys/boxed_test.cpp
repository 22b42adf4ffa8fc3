#include "sys/boxed.hpp"

#include <doctest/doctest.h>

namespace kb {

TEST_CASE("a boxed value is copied and compared by what it holds") {
  const Boxed<int> none;
  const Boxed<int> one = 1;
  Boxed<int> copy = one;
  CHECK((copy == one));
  *copy = 2;
  CHECK(*one == 1);
  CHECK((copy != one));
  CHECK((copy != none));
  copy = none;
  CHECK((copy == none));
  CHECK(copy.value_or(3) == 3);
  CHECK(Boxed<int>(std::optional(4)).value_or(3) == 4);
  CHECK_FALSE(Boxed<int>(std::optional<int>()).has_value());
}

} // namespace kb
