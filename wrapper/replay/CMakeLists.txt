kb_library(replay USES kb_inputs kb_compiler kb_model kb_sys)
