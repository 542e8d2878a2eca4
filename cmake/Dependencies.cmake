# Every third-party library: the distribution's packages, and conda-forge's shader tools where they are installed.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Vulkan REQUIRED)
foreach(part core glsl hlsl msl)
  find_package(spirv_cross_${part} REQUIRED)
endforeach()
# Debian 12 has no CMake package for RE2, and later releases of it need Abseil, which pkg-config knows.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
find_program(GLSLANG glslangValidator REQUIRED)

# Static, because the layer may bring no library into the captured program.
find_library(ZSTD_STATIC libzstd.a REQUIRED)
find_library(XXHASH_STATIC libxxhash.a REQUIRED)

add_library(wr-vulkan-headers INTERFACE)
if(WAYRENDER_VULKAN_INCLUDE)
  target_include_directories(wr-vulkan-headers SYSTEM INTERFACE "${WAYRENDER_VULKAN_INCLUDE}")
endif()

set(WAYRENDER_SHADER_TOOLS auto CACHE STRING
  "A conda prefix with SPIRV-Tools, glslang and wgpu-native; auto for that of .ci/shader-tools; OFF for the distribution's")
set(shader_tools "${WAYRENDER_SHADER_TOOLS}")
if(shader_tools STREQUAL auto)
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/.ci/shader-tools" find
    OUTPUT_VARIABLE shader_tools OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# conda-forge has only shared libraries, so they are shipped in the layer's folder. They are linked from there too,
# since their own folder also holds a C++ runtime that must not hide the system's.
# usage: wayrender_ship(TARGET SONAME...)
function(wayrender_ship target)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} SYSTEM INTERFACE "${shader_tools}/include")
  foreach(soname IN LISTS ARGN)
    set(copy "${PROJECT_BINARY_DIR}/${WAYRENDER_LAYER_DIR}/${soname}")
    configure_file("${shader_tools}/lib/${soname}" "${copy}" COPYONLY NO_SOURCE_PERMISSIONS)
    target_link_libraries(${target} INTERFACE "${copy}")
    install(FILES "${copy}" DESTINATION "${WAYRENDER_LAYER_DIR}")
  endforeach()
endfunction()

file(RELATIVE_PATH WAYRENDER_SHIPPED_FROM_BIN "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/wayrender")
if(shader_tools)
  message(STATUS "SPIRV-Tools, glslang and wgpu-native are those of ${shader_tools}")
  wayrender_ship(Wayrender::spirv-tools libSPIRV-Tools.so)
  wayrender_ship(Wayrender::glslang libglslang.so.16 libglslang-default-resource-limits.so.16 libSPIRV-Tools-opt.so)
  if(EXISTS "${shader_tools}/lib/libwgpu_native.so")
    wayrender_ship(Wayrender::wgpu libwgpu_native.so)
  endif()
  install(DIRECTORY "${shader_tools}/licenses" DESTINATION "${CMAKE_INSTALL_DOCDIR}" OPTIONAL)

  list(APPEND CMAKE_BUILD_RPATH "$ORIGIN/${WAYRENDER_SHIPPED_FROM_BIN}")
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${WAYRENDER_SHIPPED_FROM_BIN}")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PROJECT_BINARY_DIR}/${WAYRENDER_LAYER_DIR}")
else()
  foreach(package SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang)
    find_package(${package} REQUIRED)
  endforeach()
  add_library(Wayrender::spirv-tools INTERFACE IMPORTED)
  target_link_libraries(Wayrender::spirv-tools INTERFACE SPIRV-Tools-static)
  add_library(Wayrender::glslang INTERFACE IMPORTED)
  target_link_libraries(Wayrender::glslang INTERFACE
    glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
endif()
