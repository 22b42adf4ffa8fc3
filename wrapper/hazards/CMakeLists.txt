file(GLOB sources CONFIGURE_DEPENDS *.cpp causes/*.cpp)
kb_library(hazards SOURCES ${sources} USES kb_sass kb_model kb_sys)
# Its many small files share their headers, and compile several times faster as one.
set_target_properties(kb_hazards PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
