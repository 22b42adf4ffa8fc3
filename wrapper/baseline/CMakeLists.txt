kb_library(baseline USES kb_store kb_hazards kb_labels kb_model kb_sys)
