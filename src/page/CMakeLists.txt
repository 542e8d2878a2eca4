# The HTML page of wr-report. It is apart from the library, since it carries a chart library within it.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED DOC "Chart.js 3, as one minified file")
find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wr-page STATIC ${sources})
target_link_libraries(wr-page PUBLIC wayrender)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_include_directories(wr-page SYSTEM PRIVATE "${generated}" "${DTL_INCLUDE_DIR}" ${RE2_INCLUDE_DIRS})
target_compile_options(wr-page PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# Each file becomes NAME.inc, a list of its bytes.
function(embed_file name path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" digits HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
  file(CONFIGURE OUTPUT "${generated}/${name}.inc" CONTENT "${bytes}")
endfunction()
embed_file(chart.js "${CHART_JS}")
embed_file(page.js "${CMAKE_CURRENT_SOURCE_DIR}/page.js")
embed_file(page.css "${CMAKE_CURRENT_SOURCE_DIR}/page.css")

target_link_libraries(wr-report PRIVATE wr-page)
target_link_libraries(wr-bench PRIVATE wr-page)
