# Every third-party library, from the distribution's packages.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Vulkan REQUIRED)
find_package(SPIRV-Tools REQUIRED)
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
