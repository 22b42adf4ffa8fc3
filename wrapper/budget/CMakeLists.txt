kb_library(budget
  SOURCES budget.cpp budget_file.cpp condition.cpp coverage.cpp finding_text.cpp growth.cpp judge.cpp
          kernel_check.cpp pairing.cpp policies.cpp ratchet.cpp scopes.cpp starter.cpp verdict.cpp
  USES kb_store kb_model kb_sys kb::toml)
