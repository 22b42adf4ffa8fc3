# `cpack` makes a relocatable .tar.gz, and a .deb where Debian's tools are.

# The program contains these libraries, so their notices go with it. Debian and Ubuntu keep them in one place, and
# refer to the full texts in another. KERNEL_BUDGET_LICENSES is a folder with those of libraries from elsewhere.
set(kb_licenses "${kb_root}share/doc/kernel-budget/licenses")
install(FILES NOTICE DESTINATION "${kb_root}share/doc/kernel-budget")
set(kb_debian_packages libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev)
if(KERNEL_BUDGET_LICENSES)
  install(DIRECTORY "${KERNEL_BUDGET_LICENSES}/" DESTINATION "${kb_licenses}")
else()
  string(REGEX MATCH "llvm-[0-9]+" kb_llvm_package "${KB_demangle_LIBRARY}")
  list(APPEND kb_debian_packages libdw-dev libfmt-dev liblz4-dev libspdlog-dev libtomlplusplus-dev libxxhash-dev
    libzstd-dev ${kb_llvm_package}-dev rapidjson-dev zlib1g-dev libarchive-dev libbz2-dev liblzma-dev nettle-dev)
endif()
foreach(package IN LISTS kb_debian_packages)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION "${kb_licenses}" RENAME ${package}.txt OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-3 DESTINATION "${kb_licenses}" OPTIONAL)

set(CPACK_PACKAGE_NAME kernel-budget)
set(CPACK_PACKAGE_VENDOR "The kernel-budget maintainers")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DESCRIPTION "It wraps nvcc, reads what ptxas says about each kernel, and checks that against\n\
the limits in a budget file and against a baseline. It needs no GPU.")
set(CPACK_PACKAGE_FILE_NAME "kernel-budget-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_GENERATOR TGZ)

find_program(KB_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(KB_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake")
include(CPack)
