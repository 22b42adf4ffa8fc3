kb_library(sys USES kb::rapidjson kb::spdlog kb::xxhash Boost::headers util)

if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # RapidJSON 1.1.0 has a template, never used, that clang 19 and later reject when they parse it.
  set_source_files_properties(json.cpp PROPERTIES
    COMPILE_OPTIONS "-fdelayed-template-parsing;-w" SKIP_PRECOMPILE_HEADERS ON)
endif()

# spdlog may bring a fmt of its own, which must not meet ours in one file. Boost.Process takes long to compile.
set_source_files_properties(log.cpp child.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT EXISTS "${KB_spdlog_INCLUDE_DIR}/spdlog/fmt/bundled")
  set_source_files_properties(log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL)
endif()
