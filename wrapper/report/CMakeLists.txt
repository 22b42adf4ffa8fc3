kb_library(report
  SOURCES csv.cpp diagnostics.cpp digest.cpp explain.cpp explain_advisories.cpp explain_figures.cpp
          explain_local_memory.cpp explain_next_steps.cpp explain_registers.cpp formats.cpp github.cpp html.cpp
          html_data.cpp json.cpp junit.cpp markdown.cpp markdown_text.cpp page.cpp sarif.cpp table.cpp
          terminal_text.cpp tune.cpp tune_data.cpp
  USES kb_analysis kb_budget kb_store kb_model kb_sys)

# The HTML report's own files become string constants.
foreach(type html css js)
  file(READ page/report.${type} kb_page_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/report.${type})
endforeach()
configure_file(page/page_files.hpp.in generated/report/page_files.hpp @ONLY)
target_include_directories(kb_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
