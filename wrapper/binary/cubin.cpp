#include "binary/cubin.hpp"

#include "binary/code_reader.hpp"
#include "binary/fatbin.hpp"
#include "binary/spills.hpp"
#include "sass/decoder.hpp"
#include "sass/scan.hpp"

#include <algorithm>

namespace kb::binary {

namespace {

/// A cubin with its tables read.
struct Module {
  explicit Module(std::string_view bytes)
      : elf(bytes), toolchain(read_toolchain(elf)), functions(read_functions(elf, toolchain)),
        calls(elf, functions, toolchain.arch.number), lines(elf), called(functions.all.size()) {
    spills.reserve(functions.all.size());
    for (std::size_t index = 0; index < functions.all.size(); ++index) {
      spills.push_back(
          functions.all[index].internal ? Spills() : count_spills(functions, index, calls, lines, toolchain));
    }
  }

  ElfFile elf;
  Toolchain toolchain;
  Functions functions;
  CallGraph calls;
  LineTable lines;
  std::vector<Spills> spills;
  std::vector<bool> called;
  std::optional<CodeReader> code; ///< Made when it is first needed.
};

/// sin, cos and tan reduce a large argument in an array on the stack. For doubles a helper does it; for
/// floats the code is inlined, behind a comparison with 105615.0f (CUDA 12.0 to 13.2).
bool has_slow_trig(const Module& module, const Function& function) {
  constexpr std::uint32_t threshold = 0x47ce4780;
  return function.name.starts_with("__internal_trig_reduction") ||
         (module.functions.all[function.owner].frame > 0 && sass::can_decode(module.toolchain.arch.number) &&
          sass::has_immediate(function.code, threshold));
}

void add_callees(Module& module, std::size_t index, Kernel& kernel) {
  for (const std::size_t callee : module.calls.callees_of(index)) {
    const Function& function = module.functions.all[callee];
    const Spills& spills = module.spills[callee];
    module.elf.allowance().spend(sizeof(Callee) + function.name.size());
    kernel.slow_trig = kernel.slow_trig || has_slow_trig(module, function);
    if (function.internal) {
      continue;
    }
    const bool recursive = module.calls.is_recursive(callee);
    kernel.callees.push_back({.symbol = std::string(function.name),
                              .spill_stores = spills.stores,
                              .spill_loads = spills.loads,
                              .stack_frame = function.frame,
                              .registers = function.registers,
                              .recursive = recursive});
    for (const SpillSite& site : spills.sites) {
      module.elf.allowance().spend(sizeof site + site.file.size());
      kernel.spill_sites.push_back(site);
    }
    kernel.spills_lower_bound |= spills.lower_bound;
    // For a whole program, CUDA 12.9 and later record the stack as if the recursion were not there.
    // Where we cannot see the calls, an embedded function with a frame of its own may be recursive.
    if (recursive || (function.kind == Function::Kind::embedded && function.frame > 0 &&
                      !sass::can_decode(module.toolchain.arch.number))) {
      kernel.cumulative_stack.reset();
    }
    module.called[callee] = true;
  }
  kernel.spill_sites = merge_sites(std::move(kernel.spill_sites));
}

Kernel describe(Module& module, std::size_t index, const DeviceImage& image) {
  const Function& function = module.functions.all[index];
  const Spills& spills = module.spills[index];
  Kernel kernel;
  kernel.symbol = function.name;
  kernel.arch = image.arch;
  kernel.toolkit = image.toolkit;
  kernel.registers = function.registers;
  kernel.spill_stores = spills.stores;
  kernel.spill_loads = spills.loads;
  kernel.spills_lower_bound = spills.lower_bound;
  kernel.spill_sites = spills.sites;
  kernel.stack_frame = function.frame;
  kernel.code_size = static_cast<std::int64_t>(function.code.size());
  for (const std::size_t embedded : function.embedded) {
    *kernel.code_size += static_cast<std::int64_t>(module.functions.all[embedded].code.size());
  }
  kernel.location = module.lines.definition(function.section, 0);
  kernel.debug = function.debug;
  kernel.provisional = module.toolchain.relocatable;
  kernel.linked = module.toolchain.linked;
  kernel.is_function = function.kind == Function::Kind::standalone;
  if (kernel.is_function) {
    kernel.called = module.called[index];
    return kernel;
  }
  kernel.cumulative_stack = kernel.provisional ? Figure() : function.stack;
  kernel.shared_memory = function.shared_memory;
  kernel.barriers = function.barriers;
  kernel.launch_bound = function.launch_bound;
  kernel.register_cap = function.register_cap;
  kernel.constant_memory = function.constants;
  std::ranges::sort(*kernel.constant_memory);
  kernel.slow_trig =
      has_slow_trig(module, function) || std::ranges::any_of(function.embedded, [&](std::size_t embedded) {
        return module.functions.all[embedded].internal &&
               has_slow_trig(module, module.functions.all[embedded]);
      });
  add_callees(module, index, kernel);
  return kernel;
}

/// CuPy compiles a file in a temporary folder, and may save a copy of it under the same name.
void follow_saved_source(std::string& file, const fs::path& saved) {
  if (!saved.empty() && fs::path(file).filename() == saved.filename()) {
    file = saved;
  }
}

void follow_saved_source(Kernel& kernel, const fs::path& saved) {
  if (kernel.location) {
    follow_saved_source(kernel.location->file, saved);
  }
  for (SpillSite& site : kernel.spill_sites) {
    follow_saved_source(site.file, saved);
  }
}

/// Decodes the function that the image's last kernel describes, if the options ask for it.
void offer_code(Module& module, std::size_t index, const ReadOptions& options, DeviceImage& image) {
  Kernel& kernel = image.kernels.back();
  if ((!options.on_code && !options.keep_code) || (options.wants_code && !options.wants_code(kernel))) {
    return;
  }
  if (!module.code) {
    module.code.emplace(module.elf, module.functions, module.lines, module.toolchain.arch.number);
  }
  sass::Code code = module.code->read(index, module.calls.callees_of(index));
  for (sass::Function& function : code.functions) {
    for (sass::Lines::File& file : function.lines.files) {
      follow_saved_source(file.path, options.saved_source);
    }
  }
  if (options.on_code) {
    options.on_code(kernel, code);
  }
  if (options.keep_code) {
    image.code.emplace_back(image.kernels.size() - 1, std::move(code));
  }
}

} // namespace

bool is_cubin(std::string_view bytes) {
  return is_elf(bytes) && bytes.size() >= sizeof(Elf64_Ehdr) &&
         load<Elf64_Half>(bytes, offsetof(Elf64_Ehdr, e_machine), "the ELF header") == EM_CUDA;
}

DeviceImage read_cubin(std::string_view bytes, const ReadOptions& options) {
  if (!is_cubin(bytes)) {
    throw damaged("a fatbin entry does not hold the cubin that it announces");
  }
  Module module(bytes);
  const auto& [arch, version, relocatable, linked] = module.toolchain;
  DeviceImage image{.arch = image_arch(DeviceImage::Kind::cubin, arch), .relocatable = relocatable};
  if (version != 0) {
    image.toolkit = sprint("{}.{}", version / 10, version % 10);
  }
  const std::vector<Function>& functions = module.functions.all;
  const auto is_listed = [](const Function& function) {
    return !function.internal &&
           (function.kind == Function::Kind::kernel || function.kind == Function::Kind::standalone);
  };
  image.kernels.reserve(std::ranges::count_if(functions, is_listed));
  // The kernels go first, as they settle which functions are called.
  for (const auto kind : {Function::Kind::kernel, Function::Kind::standalone}) {
    for (std::size_t index = 0; index < functions.size(); ++index) {
      if (functions[index].kind == kind && is_listed(functions[index])) {
        image.kernels.push_back(describe(module, index, image));
        follow_saved_source(image.kernels.back(), options.saved_source);
        offer_code(module, index, options, image);
      }
    }
  }
  return image;
}

} // namespace kb::binary
