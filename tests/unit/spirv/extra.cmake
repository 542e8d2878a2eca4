target_sources(${target} PRIVATE spirv/modules.cpp "${PROJECT_SOURCE_DIR}/tests/fuzz/clock_fuzz.cpp")
target_link_libraries(${target} PRIVATE Wayrender::spirv-tools)
target_compile_definitions(${target} PRIVATE GLSLANG="${GLSLANG}" FIXTURES="${PROJECT_SOURCE_DIR}/fixtures"
  BUILT_FIXTURES="${PROJECT_BINARY_DIR}/fixtures")
add_dependencies(${target} wr-scenario wr-demo)
