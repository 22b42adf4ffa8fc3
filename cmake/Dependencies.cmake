# Finds the libraries that the program is built on. Nothing is downloaded.

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Defines kb::NAME for a library that is used through its headers alone.
function(kb_find_headers name header)
  find_path(KB_${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(kb::${name} INTERFACE IMPORTED)
  target_include_directories(kb::${name} INTERFACE "${KB_${name}_INCLUDE_DIR}")
endfunction()

# Defines kb::NAME for libNAME, which needs the targets in ARGN.
function(kb_find_library name header)
  find_path(KB_${name}_INCLUDE_DIR ${header} REQUIRED)
  if(KERNEL_BUDGET_STATIC)
    list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  find_library(KB_${name}_LIBRARY ${name} REQUIRED)
  add_library(kb::${name} UNKNOWN IMPORTED)
  set_target_properties(kb::${name} PROPERTIES IMPORTED_LOCATION "${KB_${name}_LIBRARY}")
  target_include_directories(kb::${name} INTERFACE "${KB_${name}_INCLUDE_DIR}")
  target_link_libraries(kb::${name} INTERFACE ${ARGN})
endfunction()

kb_find_headers(rapidjson rapidjson/reader.h)
kb_find_headers(spdlog spdlog/spdlog.h)
kb_find_headers(toml toml++/toml.h)
kb_find_headers(xxhash xxhash.h)

# Boost's own package would refuse to take a shared library where there is no archive, as on conda-forge.
set(KB_boost_program_options_INCLUDE_DIR "${Boost_INCLUDE_DIRS}")
list(PREPEND CMAKE_LIBRARY_PATH "${Boost_DIR}/../..")
kb_find_library(boost_program_options boost/program_options.hpp Boost::headers)

kb_find_library(lz4 lz4.h)
kb_find_library(zstd zstd.h)
kb_find_library(z zlib.h)
kb_find_library(archive archive.h)
if(KB_archive_LIBRARY MATCHES "\\.a$")
  # What its readers of zip and tar need. The linker leaves out its other formats, and their libraries.
  kb_find_library(bz2 bzlib.h)
  kb_find_library(lzma lzma.h)
  kb_find_library(nettle nettle/aes.h)
  target_link_libraries(kb::archive INTERFACE kb::bz2 kb::lzma kb::nettle kb::z kb::zstd)
endif()
# The archives of elfutils 0.192, as in Debian 13, lack functions of their own, so only its shared libraries link.
find_file(KB_ELFUTILS_VERSION_HEADER elfutils/version.h REQUIRED)
file(STRINGS "${KB_ELFUTILS_VERSION_HEADER}" kb_elfutils_is_192 REGEX "_ELFUTILS_VERSION[ \t]+192")
block(SCOPE_FOR VARIABLES)
  if(kb_elfutils_is_192)
    set(KERNEL_BUDGET_STATIC OFF)
  endif()
  kb_find_library(elf gelf.h kb::z kb::zstd)
  kb_find_library(dw elfutils/libdw.h kb::elf)
endblock()

# LLVM's demangler has no limit on a name's length. Only its one small archive is linked.
# Debian keeps each version under a root of its own.
file(GLOB kb_llvm_roots /usr/lib/llvm-*)
list(SORT kb_llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_library(KB_demangle_LIBRARY libLLVMDemangle.a PATHS ${kb_llvm_roots} PATH_SUFFIXES lib REQUIRED)
cmake_path(GET KB_demangle_LIBRARY PARENT_PATH kb_llvm_lib)
set(KB_demangle_INCLUDE_DIR "${kb_llvm_lib}/../include")
kb_find_headers(demangle llvm/Demangle/Demangle.h)
target_link_libraries(kb::demangle INTERFACE "${KB_demangle_LIBRARY}")
