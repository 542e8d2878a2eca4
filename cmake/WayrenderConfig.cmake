# Defines Wayrender::wayrender. The library is static, so whoever links it links these too.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(simdjson)
find_dependency(spirv_cross_core)
find_dependency(spirv_cross_glsl)
find_dependency(spirv_cross_hlsl)
find_dependency(spirv_cross_msl)

# The library needs the SPIRV-Tools that it was built with, which may be shipped with it.
if(NOT TARGET Wayrender::spirv-tools)
  get_filename_component(wayrender_spirv_tools "${CMAKE_CURRENT_LIST_DIR}/../../wayrender/libSPIRV-Tools.so" ABSOLUTE)
  if(NOT EXISTS "${wayrender_spirv_tools}")
    find_dependency(SPIRV-Tools)
    set(wayrender_spirv_tools SPIRV-Tools-static)
  endif()
  add_library(Wayrender::spirv-tools INTERFACE IMPORTED)
  target_link_libraries(Wayrender::spirv-tools INTERFACE "${wayrender_spirv_tools}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/WayrenderTargets.cmake")
