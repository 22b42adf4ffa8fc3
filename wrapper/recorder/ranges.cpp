#include "recorder/ranges.hpp"

#include "recorder/files.hpp"
#include "recorder/protocol.hpp"

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <utility>

namespace kb::recorder {

namespace {

/// What a range's name makes it. It also serves as the range's id, and as the handle of a registered name.
enum Meaning : std::uintptr_t { nothing = 1, wanted, skipped }; // NOLINT(performance-enum-size)

struct Names {
  std::string wanted = setting(k_range_variable);
  std::string skipped = setting(k_skipped_range_variable);
};

const Names& chosen_names() {
  static const Names& names = *new Names;
  return names;
}

std::atomic<int> open_ranges[skipped + 1];

/// The thread's pushed ranges. It has no destructor, as a program may push one while its threads end.
constexpr int k_deepest_range = 256;
thread_local std::uint8_t pushed[k_deepest_range];
thread_local int depth = 0;

/// nvtxEventAttributes_t
struct Attributes {
  std::uint64_t unused[4];
  std::int32_t message_type;
  union {
    const char* text;
    Meaning registered;
  };
};

Meaning meaning_of(const char* name) {
  if (name == nullptr || *name == '\0') {
    return nothing;
  }
  return name == chosen_names().skipped ? skipped : name == chosen_names().wanted ? wanted : nothing;
}

Meaning meaning_of(const Attributes* range) {
  constexpr int k_text = 1;
  constexpr int k_registered = 3;
  const int type = range == nullptr ? 0 : range->message_type;
  if (type == k_registered && range->registered <= skipped) {
    return range->registered;
  }
  return type == k_text ? meaning_of(range->text) : nothing;
}

template <class Name>
Meaning start_range(Name name) {
  const Meaning meaning = meaning_of(name);
  ++open_ranges[meaning];
  return meaning;
}

void end_range(Meaning meaning) {
  if (meaning <= skipped) {
    --open_ranges[meaning];
  }
}

template <class Name>
int push_range(Name name) {
  if (depth < k_deepest_range) {
    pushed[depth] = start_range(name);
  }
  return depth++;
}

int pop_range() {
  if (depth == 0) {
    return -1;
  }
  if (--depth < k_deepest_range) {
    end_range(static_cast<Meaning>(pushed[depth]));
  }
  return depth;
}

/// A name of wide characters is never ours, but its range is popped like any other.
int push_wide_range(const wchar_t*) {
  return push_range("");
}

using AnyFunction = void (*)();

/// NvtxExportTableCallbacks
struct CallbackTables {
  std::size_t size;
  int (*table_of)(int module, AnyFunction*** table, unsigned* last);
};

template <class Function>
void install(const CallbackTables& tables, int module, unsigned slot, Function* function) {
  AnyFunction** table = nullptr;
  unsigned last = 0;
  if (tables.table_of(module, &table, &last) != 0 && slot < last && table[slot] != nullptr) {
    *table[slot] = reinterpret_cast<AnyFunction>(function);
  }
}

/// The slots are NvtxCallbackIdCore and NvtxCallbackIdCore2. A range's domain does not matter to us.
void install_all(const CallbackTables& tables) {
  constexpr int k_plain = 1;
  install(tables, k_plain, 4, start_range<const Attributes*>);
  install(tables, k_plain, 5, start_range<const char*>);
  install(tables, k_plain, 7, end_range);
  install(tables, k_plain, 8, push_range<const Attributes*>);
  install(tables, k_plain, 9, push_range<const char*>);
  install(tables, k_plain, 10, push_wide_range);
  install(tables, k_plain, 11, pop_range);
  constexpr int k_with_domain = 5;
  install(
      tables, k_with_domain, 2, +[](void*, const Attributes* range) { return start_range(range); });
  install(
      tables, k_with_domain, 3, +[](void*, Meaning id) { end_range(id); });
  install(
      tables, k_with_domain, 4, +[](void*, const Attributes* range) { return push_range(range); });
  install(
      tables, k_with_domain, 5, +[](void*) { return pop_range(); });
  install(
      tables, k_with_domain, 10, +[](void*, const char* name) { return meaning_of(name); });
}

} // namespace

bool has_ranges() {
  return !chosen_names().wanted.empty() || !chosen_names().skipped.empty();
}

bool is_wanted_now() {
  return open_ranges[skipped] <= 0 && (open_ranges[wanted] > 0 || chosen_names().wanted.empty());
}

/// NVTX calls it once for each copy of itself in the process.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjectionNvtx2(const CallbackTables* (*export_table)(std::uint32_t id)) {
  constexpr std::uint32_t k_callbacks = 1;
  const CallbackTables* tables = export_table(k_callbacks);
  if (tables != nullptr) {
    install_all(*tables);
  }
  return tables != nullptr ? 1 : 0;
}

} // namespace kb::recorder
