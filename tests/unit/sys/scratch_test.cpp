#include "sys/scratch.hpp"

#include <doctest/doctest.h>

TEST_CASE("a scratch folder goes while a later one is still in use") {
  std::optional<kb::Scratch> first(std::in_place);
  const kb::fs::path path = first->path();
  const kb::Scratch second;
  first.reset();
  CHECK_FALSE(kb::is_folder(path));
  CHECK(kb::is_folder(second.path()));
}
