# Source to SPIR-V. It is no part of the installed library or the layer.
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
find_package(glslang REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wr-compile STATIC ${sources})
target_include_directories(wr-compile PUBLIC ..)
target_link_libraries(wr-compile PRIVATE fmt::fmt glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
