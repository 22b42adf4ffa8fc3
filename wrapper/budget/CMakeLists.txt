kb_library(budget USES kb_baseline kb_model kb_sys kb::toml)
