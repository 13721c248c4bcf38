cmake_minimum_required(VERSION 3.25)
project(polykern VERSION 0.1.0 LANGUAGES C CXX)

option(POLYKERN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(POLYKERN_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(POLYKERN_PRECOMPILE "Precompile other projects' headers: a cold build is faster, but ccache cannot serve it" OFF)
set(POLYKERN_SANITIZE "" CACHE STRING "What Clang's -fsanitize= gets for the whole build")

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Sanitize.cmake)

find_package(fmt REQUIRED)

add_subdirectory(ir)
add_subdirectory(core)
add_subdirectory(backends/common)
add_subdirectory(backends/cpu)
add_subdirectory(backends/gl)
add_subdirectory(backends/gles2)
add_subdirectory(backends/vulkan)
add_subdirectory(tools)
include(cmake/Install.cmake)

if(POLYKERN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(POLYKERN_PRECOMPILE)
  include(cmake/Precompile.cmake)
endif()
