#pragma once

#include <memory>
#include <optional>

namespace kb {

/// Like std::optional, but with the value on the heap: for a large member that many objects lack.
template <class T>
class Boxed {
public:
  Boxed() = default;
  Boxed(T value) : m_value(std::make_unique<T>(std::move(value))) {}
  Boxed(std::optional<T> value) : Boxed(value ? Boxed(std::move(*value)) : Boxed()) {}
  Boxed(const Boxed& other) : Boxed(other ? Boxed(*other) : Boxed()) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(const Boxed& other) {
    if (this != &other) {
      *this = Boxed(other);
    }
    return *this;
  }
  Boxed& operator=(Boxed&&) noexcept = default;
  ~Boxed() = default;

  bool has_value() const { return m_value != nullptr; }
  explicit operator bool() const { return has_value(); }
  T value_or(T other) const { return has_value() ? *m_value : std::move(other); }
  T& operator*() { return *m_value; }
  const T& operator*() const { return *m_value; }
  T* operator->() { return m_value.get(); }
  const T* operator->() const { return m_value.get(); }
  bool operator==(const Boxed& other) const { return *this && other ? **this == *other : !*this && !other; }

private:
  std::unique_ptr<T> m_value;
};

} // namespace kb
