kb_library(labels USES kb_model kb_sys)
