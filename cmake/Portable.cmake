# The toolchain file of `./dev package`: a program that needs nothing but glibc 2.28, as on RHEL 8.
# KB_PORTABLE in the environment names the conda environment with the compiler, that glibc and the libraries.

set(kb_env "$ENV{KB_PORTABLE}")
set(kb_tools "${kb_env}/bin/x86_64-conda-linux-gnu")
set(CMAKE_C_COMPILER "${kb_tools}-gcc")
set(CMAKE_CXX_COMPILER "${kb_tools}-g++")
set(CMAKE_PREFIX_PATH "${kb_env}")

# conda-forge has no archive of Boost.Program_options, so Boost is the system's. Its headers lie among those of the
# system's glibc, which must lose to the sysroot's.
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)

# conda-forge's libarchive has its ciphers from OpenSSL, where Debian's has them from Nettle.
set(KB_nettle_LIBRARY "${kb_env}/lib/libcrypto.a" CACHE FILEPATH "")
set(CMAKE_CXX_STANDARD_LIBRARIES_INIT "-ldl -lrt -lpthread")

# The compiler's own specs would make the environment a run path of all that it links.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static-libstdc++ -static-libgcc '-specs=${kb_env}/plain.specs'")
endforeach()
# This libelf has a crc32 of its own, so zlib's must be linked before that is asked for.
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,--undefined=crc32 '${kb_env}/lib/libz.a'")

set(KERNEL_BUDGET_LICENSES "${kb_env}/licenses" CACHE PATH "")
