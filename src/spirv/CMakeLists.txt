# Words in, words out. Both the layer and the readers link it, so it needs nothing but SPIR-V's headers.
find_file(SPIRV_GRAMMAR spirv/unified1/spirv.core.grammar.json PATH_SUFFIXES include REQUIRED)
find_program(WAYRENDER_PYTHON python3 HINTS /usr/bin REQUIRED)

set(table "${CMAKE_CURRENT_BINARY_DIR}/generated/spirv/grammar_table.inc")
add_custom_command(
  OUTPUT "${table}"
  COMMAND "${WAYRENDER_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/generate_grammar.py" "${SPIRV_GRAMMAR}" "${table}"
  DEPENDS generate_grammar.py "${SPIRV_GRAMMAR}"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wr-spirv STATIC ${sources} "${table}")
target_include_directories(wr-spirv PUBLIC .. PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

# libwayrender.a is installed alone, so it holds these objects itself.
target_sources(wayrender PRIVATE $<TARGET_OBJECTS:wr-spirv>)
