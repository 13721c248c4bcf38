# `cpack` makes Debian packages: the library, its headers, polykern::io, the command and each backend apart, so that a
# machine gets only the dependencies of what it uses.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The polykern developers" CACHE STRING "The packages' Maintainer field")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)

# package(component description dependencies...) makes polykern-<component>. The dependencies are those that no linker
# sees.
function(package component description)
  string(TOUPPER ${component} key)
  list(JOIN ARGN ", " dependencies)
  set(CPACK_DEBIAN_${key}_DESCRIPTION ${description} PARENT_SCOPE)
  set(CPACK_DEBIAN_${key}_PACKAGE_DEPENDS ${dependencies} PARENT_SCOPE)
endfunction()

set(core "polykern-core (= ${PROJECT_VERSION})")
package(core "The library, with the interpreter as its only backend.")
package(dev "The headers, and the files for CMake and pkg-config." ${core})
package(io "The library that reads and writes files." ${core} libgraphicsmagick-q16-3)
package(tools "The polykern command." ${core} "polykern-io (= ${PROJECT_VERSION})")
package(cpu "The backend for all CPU cores." ${core})
package(vulkan "The backend for Vulkan." ${core} libvulkan1)
package(gl "The backend for OpenGL ES 3." ${core} libegl1)
package(gles2 "The backend for OpenGL ES 2." ${core} libegl1)
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "polykern-cpu, polykern-vulkan, polykern-gl, polykern-gles2")
set(CPACK_DEBIAN_DEV_PACKAGE_SUGGESTS "polykern-io, libfmt-dev")

include(CPack)
