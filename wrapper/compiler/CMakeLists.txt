kb_library(compiler USES kb_binary kb_hazards kb_model kb_sys)
