#pragma once

#include "recorder/cupti.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace kb::recorder {

/// The machine code that the process has loaded. A cubin is written to the profile when one of its kernels is
/// first launched, as only then is it certain whose it is.
class Modules {
public:
  explicit Modules(std::string folder) : m_folder(std::move(folder)) {}

  void load(const cupti::Module& module);
  void unload(std::uint32_t id);
  /// Notes the handle that the program got for the module that this thread has just loaded.
  void name_last(Handle handle);

  struct Code {
    std::string hash; ///< Names its file in the profile; empty if it is not kept.
    bool is_nvidias = false;
  };

  /// The code of a function that is being launched. `module` is its module's handle, if that is known.
  Code keep(Handle function, Handle module, const std::string& symbol);

private:
  struct Loaded {
    std::string cubin; ///< Until it is written.
    Code code;
    Handle handle = nullptr;
    std::map<std::string, Handle> functions; ///< By symbol; null until it is launched.
  };

  Loaded* find(Handle function, Handle module, const std::string& symbol);

  std::mutex m_mutex;
  std::string m_folder;
  std::map<std::uint32_t, Loaded> m_loaded; ///< By CUPTI's number, which rises.
  std::size_t m_held_bytes = 0;
};

} // namespace kb::recorder
