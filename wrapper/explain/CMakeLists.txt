kb_library(explain USES kb_replay kb_budget kb_inputs kb_compiler kb_binary kb_hazards kb_sass kb_model kb_sys)
