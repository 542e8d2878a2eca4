# Only wr-replay and wr-tune link this, and with it Vulkan's loader and the shader compiler.
find_package(muparser REQUIRED)
find_path(XTENSOR_INCLUDE xtensor/xnpy.hpp REQUIRED)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/flush.spv.inc"
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${generated}"
  COMMAND "${GLSLANG}" --quiet -V -x -o "${generated}/flush.spv.inc" "${CMAKE_CURRENT_SOURCE_DIR}/flush.comp"
  DEPENDS flush.comp
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wr-replay-core STATIC ${sources} "${generated}/flush.spv.inc")
target_include_directories(wr-replay-core SYSTEM PRIVATE "${generated}" "${XTENSOR_INCLUDE}")
target_link_libraries(wr-replay-core
  PUBLIC wayrender wr-compile wr-vulkan-headers PRIVATE Vulkan::Vulkan muparser::muparser Threads::Threads)
