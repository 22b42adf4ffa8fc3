kb_library(analysis
  SOURCES diff.cpp setup.cpp
  USES kb_budget kb_store kb_compiler kb_model kb_sys)
