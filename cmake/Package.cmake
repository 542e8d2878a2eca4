# A Debian package for each install component. dpkg-shlibdeps finds the libraries that are linked; the rest is named.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Wayrender authors <wayrender@example.invalid>")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(same_release "wayrender (= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME wayrender)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "Times every dispatch and draw of an unmodified program, and gates changes in CI.")
# The tools open the loader at run time, which dpkg-shlibdeps can't see.
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "libvulkan1")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "vulkan-validationlayers, wayrender-viewer, jq")

set(CPACK_DEBIAN_VIEWER_PACKAGE_NAME wayrender-viewer)
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "This package holds wr-view, which shows captures and comparisons in a window.")
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS "${same_release}, qt6-qpa-plugins")
set(CPACK_DEBIAN_VIEWER_PACKAGE_RECOMMENDS "qt6-wayland")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libwayrender-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "This package holds the static library that reads captures, for C++ and CMake.")
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "${same_release}"
  libfmt-dev libre2-dev libsimdjson-dev libspirv-cross-c-shared-dev "spirv-tools-dev | spirv-tools" libxxhash-dev
  libzstd-dev)

include(CPack)
