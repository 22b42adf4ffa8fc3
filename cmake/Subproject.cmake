# Under FetchContent or add_subdirectory the program is a tool of the build, not a part of the product. So it
# takes none of the parent's flags, such as -fno-exceptions, -Werror or a sanitizer. All this ends with our folder.

foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS)
  set_property(DIRECTORY PROPERTY ${property} "")
endforeach()
foreach(variable CXX_CLANG_TIDY CXX_CPPCHECK COMPILE_WARNING_AS_ERROR INTERPROCEDURAL_OPTIMIZATION)
  set(CMAKE_${variable} "")
endforeach()

# The environment's flags stay: they are how a toolchain such as conda's finds its own libraries.
set(CMAKE_C_FLAGS "$ENV{CFLAGS}")
set(CMAKE_CXX_FLAGS "$ENV{CXXFLAGS}")
set(CMAKE_EXE_LINKER_FLAGS "$ENV{LDFLAGS}")
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
  string(TOUPPER "${configuration}" configuration)
  set(CMAKE_CXX_FLAGS_${configuration} "${CMAKE_CXX_FLAGS_${configuration}_INIT}")
  set(CMAKE_EXE_LINKER_FLAGS_${configuration} "")
endforeach()
