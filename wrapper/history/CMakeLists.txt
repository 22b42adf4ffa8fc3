kb_library(history USES kb_explain kb_replay kb_budget kb_baseline kb_inputs kb_compiler kb_binary kb_model kb_sys)
