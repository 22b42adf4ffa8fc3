kb_library(sys
  SOURCES file.cpp hash.cpp parallel.cpp text.cpp
  USES kb::spdlog kb::xxhash Boost::headers)
