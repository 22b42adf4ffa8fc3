kb_library(binary
  SOURCES archive.cpp call_graph.cpp code.cpp code_reader.cpp cubin.cpp elf_file.cpp fatbin.cpp functions.cpp
    host_code.cpp line_table.cpp reader.cpp spills.cpp toolchain.cpp
  USES kb_sass kb_model kb_sys kb::dw kb::elf kb::lz4 kb::zstd)
