target_sources(${target} PRIVATE shader/modules.cpp "${PROJECT_SOURCE_DIR}/tests/fuzz/spirv_fuzz.cpp")
target_link_libraries(${target} PRIVATE Wayrender::spirv-tools)
target_compile_definitions(${target} PRIVATE GLSLANG="${GLSLANG}" LINT_FIXTURES="${PROJECT_SOURCE_DIR}/fixtures/lint")
