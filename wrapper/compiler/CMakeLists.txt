kb_library(compiler USES kb_binary kb_model kb_sys)
