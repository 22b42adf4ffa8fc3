kb_library(inputs USES kb_store kb_compiler kb_binary kb_model kb_sys kb::archive kb::z)
