kb_library(doctor USES kb_store kb_compiler kb_model kb_sys)
