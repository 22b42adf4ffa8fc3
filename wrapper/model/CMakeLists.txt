kb_library(model
  SOURCES arch.cpp occupancy.cpp
  USES kb_sys kb::demangle)
