// A stand-in compiler that costs almost nothing: it replays the object, the depfile and the report of a real
// compile, which lie in the folder REPLAY.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>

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
  std::string report;
  std::getline(std::ifstream(saved + ".log"), report, '\0');
  std::cerr << report;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
