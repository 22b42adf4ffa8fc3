kb_library(report USES kb_compare kb_history kb_tune kb_explain kb_budget kb_baseline kb_store kb_model kb_sys)

# The HTML pages' own files become string constants.
function(kb_read_page_file name variable)
  file(READ formats/html_page/${name} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS formats/html_page/${name})
endfunction()
foreach(file document.html document.css theme.js report.html report.css history.css compare.css)
  string(REPLACE "." "_" variable kb_${file})
  kb_read_page_file(${file} ${variable})
endforeach()

# The report is one file, so its modules are joined into one. Each imports only from those before it.
set(kb_page_modules dom words double_click slices data figures unknowns address state links cut_list findings plot
    occupancy listing usage kernel_page row_text patterns search columns selection overview controls table_lines legend
    view_notes table main)
foreach(module IN LISTS kb_page_modules)
  kb_read_page_file(${module}.js text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND kb_report_js "${text}\n")
endforeach()
configure_file(formats/html_page/page_files.hpp.in generated/report/formats/page_files.hpp @ONLY)
target_include_directories(kb_report PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
