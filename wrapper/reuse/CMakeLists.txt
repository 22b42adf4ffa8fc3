kb_library(reuse USES kb_store kb_compiler kb_sys)
