kb_library(binary
  SOURCES archive.cpp call_graph.cpp cubin.cpp elf_file.cpp fatbin.cpp functions.cpp graph.cpp host_code.cpp
    line_table.cpp reader.cpp sass.cpp spills.cpp toolchain.cpp
  USES kb_model kb_sys kb::dw kb::elf kb::lz4 kb::zstd Boost::headers)
