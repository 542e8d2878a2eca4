# The tools run this program for WGSL. Nothing else links wgpu-native, so they work without it.
add_executable(wr-wgsl main.cpp null_device.cpp)
target_include_directories(wr-wgsl PRIVATE ../..)
target_link_libraries(wr-wgsl PRIVATE Wayrender::wgpu wr-vulkan-headers)
# A process that opens a soname which it already has gets that object, so wgpu gets the null device.
target_link_options(wr-wgsl PRIVATE LINKER:-soname,libvulkan.so.1 LINKER:--export-dynamic)
set_target_properties(wr-wgsl PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${WAYRENDER_LAYER_DIR}" BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
install(TARGETS wr-wgsl DESTINATION "${WAYRENDER_LAYER_DIR}")
