kb_library(compare USES kb_profile kb_history kb_tune kb_budget kb_baseline kb_store kb_model kb_sys)
