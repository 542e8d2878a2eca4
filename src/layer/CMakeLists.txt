# The layer lives in other people's processes, so it brings no library with it and shows only one symbol.
# All but the entry points is an archive, which the unit tests link too.
file(GLOB_RECURSE core CONFIGURE_DEPENDS *.cpp)
list(FILTER core EXCLUDE REGEX "/hooks/[^/]*$")
add_library(wr-layer-core STATIC ${core})
target_link_libraries(wr-layer-core PUBLIC wr-vulkan-headers PRIVATE wr-spirv)
target_include_directories(wr-layer-core PUBLIC ..)

# The layer's own shaders, each as a list of numbers.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_include_directories(wr-layer-core SYSTEM PRIVATE "${generated}")
foreach(name probe summarize)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/instruments/clock/${name}.comp")
  add_custom_command(
    OUTPUT "${generated}/${name}.spv.inc"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${generated}"
    COMMAND "${GLSLANG}" --quiet -V -x -o "${generated}/${name}.spv.inc" "${source}"
    DEPENDS "${source}"
    VERBATIM)
  target_sources(wr-layer-core PRIVATE "${generated}/${name}.spv.inc")
endforeach()

# An archive, so that the linker takes only the writing half.
add_library(wr-layer-trace STATIC $<TARGET_OBJECTS:wr-trace>)

file(GLOB sources CONFIGURE_DEPENDS hooks/*.cpp)
add_library(wr-layer MODULE ${sources})
target_link_libraries(wr-layer PRIVATE wr-layer-core wr-layer-trace ${ZSTD_STATIC} ${XXHASH_STATIC})
target_link_options(wr-layer PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
if(WAYRENDER_SANITIZE)
  # Compiled as one file, the reading half comes along.
  target_link_libraries(wr-layer PRIVATE $<LINK_ONLY:fmt::fmt>)
else()
  set_target_properties(wr-trace PROPERTIES UNITY_BUILD OFF)
endif()
if(NOT WAYRENDER_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # A hook runs between long stretches of the driver, so it pays for each cache line of code that it spans.
  set_target_properties(wr-layer wr-layer-core PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
endif()
if(NOT WAYRENDER_SANITIZE)
  target_link_options(wr-layer PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs LINKER:--as-needed)
endif()

set(folder "${PROJECT_BINARY_DIR}/${WAYRENDER_LAYER_DIR}")
set_target_properties(wr-layer PROPERTIES OUTPUT_NAME VkLayer_wayrender LIBRARY_OUTPUT_DIRECTORY "${folder}")
configure_file(wayrender.json.in "${folder}/wayrender.json" @ONLY)
install(TARGETS wr-layer DESTINATION "${WAYRENDER_LAYER_DIR}")
install(FILES "${folder}/wayrender.json" DESTINATION "${WAYRENDER_LAYER_DIR}")
