# Source to SPIR-V, and SPIR-V to a vendor's statistics. It is no part of the installed library or the layer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wr-compile STATIC ${sources})
target_include_directories(wr-compile PUBLIC ..)
target_include_directories(wr-compile SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
target_link_libraries(wr-compile PRIVATE
  fmt::fmt Wayrender::glslang Wayrender::spirv-tools wr-vulkan-headers ${RE2_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
if(WAYRENDER_SANITIZE MATCHES undefined)
  target_compile_options(wr-compile PRIVATE -fno-sanitize=vptr) # glslang is built without type information.
endif()
set_source_files_properties(wgpu.cpp PROPERTIES COMPILE_DEFINITIONS WAYRENDER_WGSL_FROM_BIN="${WAYRENDER_SHIPPED_FROM_BIN}/wr-wgsl")

if(TARGET Wayrender::wgpu)
  add_subdirectory(wgsl)
  add_dependencies(wr-compile wr-wgsl)
endif()
