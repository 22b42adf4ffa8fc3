kb_library(compiler
  SOURCES arguments.cpp build_log.cpp depfile.cpp diagnostic_line.cpp diagnostics.cpp fingerprint.cpp
          invocation.cpp launch.cpp measure.cpp options_file.cpp toolchain_identity.cpp
  USES kb_binary kb_model kb_sys)
