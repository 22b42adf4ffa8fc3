kb_library(analysis
  SOURCES diff.cpp setup.cpp
          local_memory.cpp register_bands.cpp register_cap.cpp subject.cpp
          cap_attribute.cpp replay.cpp sweep.cpp trust.cpp workbench.cpp
  USES kb_budget kb_store kb_compiler kb_model kb_sys)
