kb_library(store USES kb_compiler kb_model kb_sys)
