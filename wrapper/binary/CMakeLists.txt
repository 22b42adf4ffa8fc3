kb_library(binary USES kb_sass kb_model kb_sys kb::dw kb::elf kb::lz4 kb::zstd)
