kb_library(profile USES kb_inputs kb_store kb_binary kb_model kb_sys)
