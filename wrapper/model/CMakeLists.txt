kb_library(model USES kb_sys kb::demangle)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS "KB_VERSION=\"${PROJECT_VERSION}\"" SKIP_PRECOMPILE_HEADERS ON)
