kb_library(model
  SOURCES arch.cpp expansion.cpp measurements.cpp metric.cpp name.cpp occupancy.cpp pattern.cpp settle.cpp
          version.cpp
  USES kb_sys kb::demangle)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS "KB_VERSION=\"${PROJECT_VERSION}\"" SKIP_PRECOMPILE_HEADERS ON)
