kb_library(store
  SOURCES baseline.cpp build_directory.cpp inputs.cpp link_inputs.cpp measurements_json.cpp module_state.cpp
          record.cpp reuse.cpp roots.cpp
  USES kb_compiler kb_binary kb_model kb_sys)
