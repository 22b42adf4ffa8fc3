#include "inputs/build_directory.hpp"

#include "inputs/build_files.hpp"
#include "inputs/build_listing.hpp"
#include "inputs/known_code.hpp"
#include "model/name.hpp"
#include "sys/text.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace kb {

namespace {

constexpr const char* k_no_record_reason = "built without kernel-budget, or its last compile failed, so it "
                                           "has no record; `kernel-budget doctor` looks for the cause";

/// A file that some command wrote, was to write, or wrote and had held back.
struct Product {
  fs::path path; ///< For a member of a package, its FoundFile::place.
  FoundFile file;
  bool is_library = false;
  std::vector<fs::path> record_paths;

  bool exists = false;
  std::optional<Record> record; ///< The one that describes these very bytes, or an output that is not there.
  std::string hash;
  DeviceCode code; ///< Read only if there is no such record.
};

/// A program is often stripped or given another run path after its link, which leaves its kernels alone.
bool still_has_link(const Record& link, const DeviceCode& code) {
  KnownCode linked;
  linked.add(link.measurements);
  return code.problem.empty() && std::ranges::all_of(code.parts, [&](const DeviceCode::Part& part) {
           return std::ranges::all_of(part.measurements.kernels, [&](const Kernel& kernel) {
             return !kernel.linked || linked.covers(kernel);
           });
         });
}

void inspect(Product& product) {
  product.exists = is_file(product.file.path);
  std::optional<Record> link;
  for (const fs::path& path : product.record_paths) {
    Record record = read_record(path);
    follow_project(record, product.path);
    product.hash = product.exists ? file_hash(product.path) : "";
    if (!product.exists || record.output_hash == product.hash) {
      product.record = std::move(record);
    } else if (record.is_link) {
      link = std::move(record);
    }
  }
  // A link's record is of what it linked; the file also has the code of objects that needed no link.
  if (product.exists && (!product.record || (product.record->is_link && product.is_library))) {
    product.code = read_device_code(product.file);
    product.is_library = product.is_library || product.code.is_data();
  }
  if (!product.record && link && still_has_link(*link, product.code)) {
    product.record = std::move(link);
  }
}

bool has_living_sources(const Record& record) {
  const bool from_elsewhere = !is_folder(record.relocation.of(record.command.directory));
  return from_elsewhere || std::ranges::all_of(record.sources, [&](const fs::path& source) {
           return source.empty() || is_file(record.relocation.of(source));
         });
}

/// With --keep, nvcc leaves cubins, fatbins and PTX that are no outputs.
bool is_kept_by_nvcc(const fs::path& file) {
  const std::array<fs::path, 4> extensions{".cubin", ".fatbin", ".ptx", ".ltoir"};
  const std::string name = file.filename();
  const fs::path marker = file.parent_path() / (name.substr(0, name.find('.')) + ".module_id");
  return std::ranges::count(extensions, file.extension()) > 0 &&
         (is_file(marker) || is_file(fs::path(file).replace_extension(".module_id")) ||
          contains(name, "_dlink."));
}

class Accounts {
public:
  Accounts(const fs::path& top, const InputOptions& options)
      : m_top(top), m_options(options), m_listing(read_build_listing(top, options.variant)) {}

  BuildContents settle(FoundCode found) {
    gather(found);
    m_contents.aside = std::move(found.aside);
    m_contents.loose.triton = std::move(found.triton);
    parallel_for(
        m_products.size(), [&](std::size_t i) { inspect(m_products[i]); }, m_options.progress);
    for (Product& product : m_products) {
      if (product.record) {
        account_for_record(product);
      }
    }
    for (Record& link : take_stale_links(m_contents.records, m_top)) {
      m_contents.aside.left_out.push_back({link.output, k_stale_link_reason});
      m_set_aside.push_back(std::move(link));
    }
    if (std::ranges::any_of(m_products, [](const Product& product) { return !product.code.empty(); })) {
      learn_known_code();
    }
    for (const Product& product : m_products) {
      if (!product.is_library && !product.record) {
        account_for_object(product);
      }
    }
    for (const Product& product : m_products) {
      if (product.is_library) {
        account_for_library(product);
      }
    }
    m_contents.budget = m_listing.budget;
    return std::move(m_contents);
  }

private:
  void gather(const FoundCode& found) {
    std::map<std::string, Product> products;
    for (const fs::path& record : found.records) {
      products[output_of_record(record)].record_paths.push_back(record);
    }
    if (const std::string elsewhere = environment("KERNEL_BUDGET_RECORDS"); !elsewhere.empty()) {
      for (const fs::path& record : find_records(absolute_path(elsewhere))) {
        if (const fs::path output = output_of_record(record); is_inside(output, m_top)) {
          products[output].record_paths.push_back(record);
        }
      }
    }
    for (const fs::path& path : m_listing.expected) {
      products[path];
    }
    for (const FoundFile& file : found.files) {
      const bool is_library = file.content == Content::host_library || file.is_member();
      if (!is_library || m_options.with_libraries || products.contains(file.place)) {
        products[file.place].file = file;
        products[file.place].is_library = is_library;
      }
    }
    for (auto& [path, product] : products) {
      product.path = path;
      if (product.file.path.empty()) {
        product.file = {.path = path, .place = path};
      }
      m_products.push_back(std::move(product));
    }
  }

  /// Why the build system has no use for the product; empty if it may have.
  std::string_view why_not_ours(const Product& product) const {
    if (m_listing.other_configuration.contains(product.path)) {
      return "it belongs to another configuration";
    }
    const std::string inside = "/" + product.path.lexically_relative(m_top).native();
    const bool is_cmake_object =
        contains(inside, "/.o/") || (contains(inside, "/CMakeFiles/") && contains(inside, ".dir/"));
    if (m_listing.is_from_module() && is_cmake_object && !m_listing.gated.contains(product.path)) {
      return "none of the targets that the CMake module gates is made from it";
    }
    return "";
  }

  void account_for_record(Product& product) {
    Record& record = *product.record;
    std::string_view reason = why_not_ours(product);
    // make deletes a source that it generated, and keeps the object.
    const bool needs_source = !product.exists || m_listing.keeps_sources;
    if (reason.empty() && needs_source && !m_listing.expected.contains(product.path) &&
        !has_living_sources(record)) {
      reason = "its source is gone";
    }
    if (!product.hash.empty()) {
      m_hashes.insert(product.hash);
    }
    if (reason.empty()) {
      if (!product.exists) {
        m_held_names.insert(product.path.filename());
      }
      m_contents.records.push_back(std::move(record));
    } else {
      m_contents.aside.left_out.push_back({product.path, std::string(reason)});
      m_set_aside.push_back(std::move(record));
    }
  }

  void learn_known_code() {
    for (const Record& record : m_contents.records) {
      m_known.add(record.measurements);
      if (m_held_names.contains(record.output.filename())) {
        m_held.add(record.measurements);
      }
    }
    for (const Record& record : m_set_aside) {
      m_known.add(record.measurements);
    }
  }

  void account_for_object(const Product& object) {
    const bool expected = m_listing.expected.contains(object.path);
    if (!object.exists) {
      m_contents.aside.unmeasured.push_back({object.path, "", "not built yet", Gap::not_built});
      return;
    }
    if (expected && is_intermediate_output(object.path)) {
      m_contents.aside.unmeasured.push_back({object.path, "", k_ptx_only_reason});
      return;
    }
    if (object.code.empty() && !expected) {
      return;
    }
    const Content content = object.file.content;
    const bool is_compiled = expected || content == Content::host_object || content == Content::device_binary;
    if (const std::string_view reason = why_left_out(object); !reason.empty()) {
      m_contents.aside.left_out.push_back({object.path, std::string(reason)});
    } else if (!expected && object.record_paths.empty() && !object.code.problem.empty()) {
      m_contents.aside.unmeasured.push_back(
          {object.path, "", object.code.problem, is_compiled ? Gap::no_record : Gap::no_figures});
    } else if (!expected && (content == Content::ptx || content == Content::cupy_entry)) {
      m_contents.loose.files.push_back(object.file);
      return;
    } else if (expected || !m_hashes.contains(file_hash(object.path))) {
      add_unrecorded(object.path.native(), m_listing.gated.contains(object.path));
    }
    for (const DeviceCode::Part& part : object.code.parts) {
      m_known.add(part.measurements); // Once is enough: the libraries that hold it need say nothing.
    }
  }

  std::string_view why_left_out(const Product& object) const {
    if (const std::string_view reason = why_not_ours(object); !reason.empty()) {
      return reason;
    }
    if (m_listing.expected.contains(object.path)) {
      return "";
    }
    if (is_kept_by_nvcc(object.path)) {
      return "nvcc --keep left it";
    }
    const auto is_awaited = [&](const DeviceCode::Part& part) {
      return std::ranges::all_of(part.measurements.kernels,
                                 [&](const Kernel& kernel) {
                                   return kernel.linked && (kernel.is_function || m_known.awaits(kernel));
                                 }) &&
             part.measurements.unmeasured.empty();
    };
    // A launcher cannot reach a device link, and the kernels that wait for one are reported as unmeasured.
    if (!m_listing.expected.empty() && object.code.problem.empty() &&
        std::ranges::all_of(object.code.parts, is_awaited)) {
      return "a device link that did not run through kernel-budget";
    }
    return "";
  }

  /// The module gates targets, so what else lies in its build may well be someone else's.
  void add_unrecorded(const std::string& name, bool is_gated) {
    if (m_listing.is_from_module() && !is_gated) {
      m_contents.aside.unmeasured.push_back(
          {name, "", sprint("no target that the CMake module gates made it; {}", k_foreign_remedy)});
    } else {
      m_contents.aside.unmeasured.push_back({name, "", k_no_record_reason, Gap::no_record});
    }
  }

  /// A build that a violation stopped leaves its libraries as they were before.
  bool is_older_than_held(const DeviceCode::Part& part) const {
    return m_held_names.contains(fs::path(part.member).filename()) ||
           std::ranges::any_of(part.measurements.kernels,
                               [&](const Kernel& kernel) { return m_held.has_symbol(kernel); });
  }

  void account_for_library(const Product& library) {
    const std::vector<DeviceCode::Part>& parts = library.code.parts;
    if (!library.code.problem.empty()) {
      m_contents.aside.unmeasured.push_back({library.path, "", library.code.problem});
    }
    const auto is_known = [&](const DeviceCode::Part& part) { return m_known.covers(part.measurements); };
    if (std::ranges::all_of(parts, is_known)) {
      return;
    }
    if (std::ranges::any_of(parts, [&](const DeviceCode::Part& part) { return is_older_than_held(part); })) {
      m_contents.aside.left_out.push_back({library.path, "it is from before a violation stopped the build"});
      return;
    }
    for (const DeviceCode::Part& part : parts) {
      if (is_known(part)) {
        continue;
      }
      if (part.member.empty() || part.is_data || library.file.is_member()) {
        m_contents.aside.unmeasured.push_back({library.path, "", unknown_code_reason(part.measurements)});
      } else {
        add_unrecorded(sprint("{}({})", library.path.native(), part.member), false);
      }
    }
  }

  std::string unknown_code_reason(const Measurements& found) const {
    const auto kernel =
        std::ranges::find_if(found.kernels, [&](const Kernel& each) { return !m_known.covers(each); });
    const std::string example =
        kernel == found.kernels.end()
            ? ""
            : sprint(", such as {},", kernel_label(demangle(kernel->symbol), kernel->arch));
    return sprint("it has device code{} that no record describes; {}", example, k_foreign_remedy);
  }

  static constexpr const char* k_foreign_remedy = "build it through kernel-budget, or if it is not yours, "
                                                  "name it as the `source` of a rule with `ignore`";

  fs::path m_top;
  const InputOptions& m_options;
  BuildListing m_listing;
  std::vector<Product> m_products;
  BuildContents m_contents;
  std::vector<Record> m_set_aside; ///< Of what is left out.
  std::set<std::string> m_hashes;  ///< Of the outputs that have a record.
  std::set<fs::path> m_held_names; ///< Of the outputs that have a record and are not there.
  KnownCode m_known;
  KnownCode m_held;
};

} // namespace

std::vector<Record> take_stale_links(std::vector<Record>& records, const fs::path& directory) {
  if (std::ranges::all_of(records, [](const Record& record) { return record.link_inputs.empty(); })) {
    return {};
  }
  std::set<std::string> hashes;
  std::set<fs::path> outputs;
  for (const Record& record : records) {
    hashes.insert(record.output_hash);
    outputs.insert(record.output);
  }
  const auto is_rebuilt = [&](const LinkInput& input) {
    return !hashes.contains(input.hash) &&
           (outputs.contains(input.output) || is_inside(input.output, directory));
  };
  const auto stale = std::ranges::stable_partition(
      records, [&](const Record& record) { return std::ranges::none_of(record.link_inputs, is_rebuilt); });
  std::vector<Record> taken(std::make_move_iterator(stale.begin()), std::make_move_iterator(stale.end()));
  records.erase(stale.begin(), stale.end());
  return taken;
}

bool is_intermediate_output(const fs::path& object) {
  return object.extension() == ".ptx" || object.extension() == ".optixir";
}

BuildContents read_build_directory(const fs::path& directory, FoundCode found, const InputOptions& options) {
  return Accounts(directory, options).settle(std::move(found));
}

} // namespace kb
