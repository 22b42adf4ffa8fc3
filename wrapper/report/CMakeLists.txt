kb_library(report
  SOURCES csv.cpp diagnostics.cpp digest.cpp formats.cpp github.cpp json.cpp junit.cpp markdown.cpp
          markdown_text.cpp sarif.cpp table.cpp terminal_text.cpp
          explain.cpp explain_advisories.cpp explain_figures.cpp explain_local_memory.cpp explain_next_steps.cpp
          explain_registers.cpp page.cpp tune.cpp tune_data.cpp
  USES kb_analysis kb_budget kb_store kb_model kb_sys)
