kb_library(sass USES kb_model kb_sys)
