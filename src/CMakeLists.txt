# Each folder is an object library, and together they are libwayrender.a.
function(wayrender_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${name}/*.cpp")
  if(name STREQUAL report)
    set(name reports) # The tool wr-report has the plain name.
  endif()
  if(sources)
    add_library(wr-${name} OBJECT ${sources})
    target_include_directories(wr-${name} PRIVATE . ../include)
    target_link_libraries(wr-${name} PRIVATE fmt::fmt ${ARGN})
    target_sources(wayrender PRIVATE $<TARGET_OBJECTS:wr-${name}>)
  endif()
  # These are compiled apart, so that a build with other Vulkan headers finds all the rest in ccache.
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" vulkan_includes REGEX "^#include <vulkan/")
    if(vulkan_includes)
      set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

set(spirv spirv-cross-msl spirv-cross-hlsl spirv-cross-glsl spirv-cross-core Wayrender::spirv-tools)

add_library(wayrender STATIC)
# Outsiders see only include/, and find the libraries on their own system.
target_include_directories(wayrender PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(wayrender INTERFACE cxx_std_17)
target_link_libraries(wayrender PUBLIC fmt::fmt PRIVATE simdjson::simdjson ${spirv}
  $<BUILD_INTERFACE:${ZSTD_STATIC}> $<BUILD_INTERFACE:${XXHASH_STATIC}>
  "$<BUILD_INTERFACE:${RE2_LINK_LIBRARIES}>" "$<INSTALL_INTERFACE:${RE2_LIBRARIES}>"
  $<INSTALL_INTERFACE:zstd> $<INSTALL_INTERFACE:xxhash>)

add_subdirectory(spirv)
wayrender_module(trace wr-vulkan-headers)
wayrender_module(shader ${spirv})
wayrender_module(analysis wr-vulkan-headers)
target_include_directories(wr-analysis SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
wayrender_module(report simdjson::simdjson wr-vulkan-headers)
wayrender_module(api)
set_source_files_properties(trace/version.cpp PROPERTIES COMPILE_DEFINITIONS WAYRENDER_VERSION="${PROJECT_VERSION}")
add_subdirectory(compile)
add_subdirectory(replay)
# The layer links none of the shipped libraries.
unset(CMAKE_BUILD_RPATH)
unset(CMAKE_INSTALL_RPATH)
add_subdirectory(layer)

# GCC 14 takes the copy of a variant within a variant for a read of uninitialized memory.
target_compile_options(wr-reports PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
