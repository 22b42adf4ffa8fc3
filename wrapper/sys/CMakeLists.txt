kb_library(sys
  SOURCES file.cpp guardian.cpp hash.cpp json.cpp lines.cpp log.cpp parallel.cpp
          process.cpp process_tree.cpp text.cpp
  USES kb::rapidjson kb::spdlog kb::xxhash Boost::program_options util)

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # RapidJSON 1.1.0 has a template, never used, that clang 19 and later reject when they parse it.
  set_source_files_properties(json.cpp PROPERTIES
    COMPILE_OPTIONS "-fdelayed-template-parsing;-w" SKIP_PRECOMPILE_HEADERS ON)
endif()
