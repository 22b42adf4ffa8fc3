kb_library(wrap USES kb_reuse kb_explain kb_budget kb_inputs kb_store kb_compiler kb_model kb_sys)
