kb_library(report USES kb_history kb_tune kb_explain kb_budget kb_baseline kb_store kb_model kb_sys)

# The HTML report's own files become string constants.
foreach(type html css js)
  file(READ formats/html_page/report.${type} kb_page_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/html_page/report.${type})
endforeach()
configure_file(formats/html_page/page_files.hpp.in generated/report/formats/page_files.hpp @ONLY)
target_include_directories(kb_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
