// A stand-in compiler that costs almost nothing: it replays the object, the depfile and the report of a real
// compile, which lie in the folder REPLAY. Asked to keep its files, it links the preprocessed text too.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

namespace {

void keep_preprocessed_text(const std::filesystem::path& saved) {
  const char* variable = std::getenv("NVCC_APPEND_FLAGS");
  const std::string flags = variable == nullptr ? "" : variable;
  if (flags.find("--keep-dir ") == std::string::npos) {
    return;
  }
  const std::filesystem::path folder = flags.substr(flags.rfind(' ') + 1);
  for (const auto& entry : std::filesystem::directory_iterator(saved)) {
    std::filesystem::create_symlink(entry.path(), folder / entry.path().filename());
  }
}

} // namespace

int main(int argc, char** argv) try {
  const char* folder = std::getenv("REPLAY");
  const std::string saved = std::string(folder == nullptr ? "." : folder) + "/saved";
  std::string output;
  std::string source;
  std::string depfile;
  for (int i = 1; i + 1 < argc; ++i) {
    const std::string option = argv[i];
    output = option == "-o" ? argv[i + 1] : output;
    source = option == "-c" ? argv[i + 1] : source;
    depfile = option == "-MF" ? argv[i + 1] : depfile;
  }
  std::ofstream(output) << std::ifstream(saved + ".o").rdbuf();
  std::ofstream(depfile) << output << " : " << source << " \\\n" << std::ifstream(saved + ".headers").rdbuf();
  keep_preprocessed_text(saved + ".text");
  std::string report;
  std::getline(std::ifstream(saved + ".log"), report, '\0');
  std::cerr << report;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
