kb_library(explain USES kb_replay kb_budget kb_inputs kb_model kb_sys)
