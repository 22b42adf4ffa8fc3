kb_library(report
  SOURCES csv.cpp diagnostics.cpp formats.cpp json.cpp table.cpp terminal_text.cpp
  USES kb_analysis kb_budget kb_store kb_model kb_sys)
