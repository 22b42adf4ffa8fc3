kb_library(sys
  SOURCES file.cpp guardian.cpp hash.cpp json.cpp lines.cpp log.cpp parallel.cpp
          process.cpp process_tree.cpp text.cpp
  USES kb::rapidjson kb::spdlog kb::xxhash Boost::program_options util)
