// A stand-in compiler that costs almost nothing: it replays the object, the depfile and the report of a real
// compile, which lie in the folder REPLAY. Like nvcc, it puts the preprocessed text in a temporary folder (as
// links), and removes it again unless it is asked to keep its files.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

namespace {

void replay_preprocessed_text(const std::filesystem::path& saved) {
  const char* variable = std::getenv("NVCC_APPEND_FLAGS");
  const std::string flags = variable == nullptr ? "" : variable;
  const bool keeps = flags.find("--keep-dir ") != std::string::npos;
  const std::string prefix =
      keeps ? flags.substr(flags.rfind(' ') + 1) + "/"
            : (std::filesystem::temp_directory_path() / ("replay-" + std::to_string(getpid()))).native();
  for (const auto& entry : std::filesystem::directory_iterator(saved)) {
    const std::string link = prefix + entry.path().filename().native();
    std::filesystem::create_symlink(entry.path(), link);
    if (!keeps) {
      std::filesystem::remove(link);
    }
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
  replay_preprocessed_text(saved + ".text");
  std::string report;
  std::getline(std::ifstream(saved + ".log"), report, '\0');
  std::cerr << report;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
