kb_library(tune USES kb_explain kb_replay kb_compiler kb_model kb_sys)
