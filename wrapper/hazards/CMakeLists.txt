kb_library(hazards USES kb_timing kb_sass kb_model kb_sys)
