kb_library(timing USES kb_sass kb_model kb_sys)
