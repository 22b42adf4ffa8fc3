file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kb_library(sass SOURCES ${sources} USES kb_model kb_sys)
