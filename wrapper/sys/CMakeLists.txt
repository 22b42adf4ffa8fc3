kb_library(sys
  SOURCES file.cpp guardian.cpp hash.cpp lines.cpp log.cpp parallel.cpp process.cpp process_tree.cpp text.cpp
  USES kb::spdlog kb::xxhash Boost::program_options util)
