# Each wr-*.cpp is the short main of an executable. The folders hold what the mains share.
find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(NCURSES REQUIRED ncursesw)

file(GLOB support CONFIGURE_DEPENDS */*.cpp)
list(FILTER support EXCLUDE REGEX "/(lint|replay|top)/[^/]*$")
add_library(wr-tool-support STATIC ${support})
target_include_directories(wr-tool-support PUBLIC .)
target_link_libraries(wr-tool-support PUBLIC wayrender PRIVATE CLI11::CLI11 PNG::PNG)

# Apart, so that no other tool links Vulkan or a shader compiler.
file(GLOB replay CONFIGURE_DEPENDS replay/*.cpp)
add_library(wr-replay-support STATIC ${replay})
target_link_libraries(wr-replay-support PUBLIC wr-tool-support wr-replay-core)

# The tool prints its own manual page and completions, from the definition that it parses by.
function(wayrender_generate tool kind file destination)
  set(output "${PROJECT_BINARY_DIR}/${destination}/${file}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${destination}")
  add_custom_command(OUTPUT "${output}" COMMAND ${tool} --generate=${kind} > "${output}" DEPENDS ${tool} VERBATIM)
  add_custom_target(${tool}-${kind} ALL DEPENDS "${output}")
  install(FILES "${output}" DESTINATION "${destination}")
endfunction()

function(wayrender_tool tool)
  install(TARGETS ${tool})
  wayrender_generate(${tool} man ${tool}.1 "${CMAKE_INSTALL_MANDIR}/man1")
  wayrender_generate(${tool} bash ${tool} "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
  wayrender_generate(${tool} zsh _${tool} "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
endfunction()

file(GLOB mains CONFIGURE_DEPENDS wr-*.cpp)
foreach(main IN LISTS mains)
  get_filename_component(tool "${main}" NAME_WE)
  add_executable(${tool} "${main}")
  target_link_libraries(${tool} PRIVATE wr-tool-support)
  wayrender_tool(${tool})
endforeach()
target_link_libraries(wr-replay PRIVATE wr-replay-support)
target_link_libraries(wr-tune PRIVATE wr-replay-support)
file(GLOB lint CONFIGURE_DEPENDS lint/*.cpp)
target_sources(wr-lint PRIVATE ${lint})
target_link_libraries(wr-lint PRIVATE wr-compile)

# Only wr-top links the terminal library.
file(GLOB top CONFIGURE_DEPENDS top/*.cpp)
target_sources(wr-top PRIVATE ${top})
target_include_directories(wr-top SYSTEM PRIVATE ${NCURSES_INCLUDE_DIRS})
target_link_libraries(wr-top PRIVATE ${NCURSES_LINK_LIBRARIES})
set_source_files_properties(top/screen.cpp cli/command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
