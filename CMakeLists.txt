cmake_minimum_required(VERSION 3.25)

file(STRINGS core/include/polykern/version.hpp version REGEX "VERSION_[A-Z]+ [0-9]+$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS core/include/polykern/version.hpp)
string(REGEX MATCHALL [0-9]+ version "${version}")
list(JOIN version . version)
project(polykern VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Compiles a function for one cell of an array, tunes it, and runs it on a GPU or all CPU cores")

# Counts of elements are used as sizes in memory, and a value's bytes are taken to begin with its lowest.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "polykern: this compiler makes 32-bit programs, and polykern needs a 64-bit system")
elseif(CMAKE_CXX_BYTE_ORDER STREQUAL BIG_ENDIAN)
  message(FATAL_ERROR "polykern: this compiler makes big-endian programs, and polykern needs a little-endian system")
endif()

option(POLYKERN_TOOLS "Build the command, the demo and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(POLYKERN_NPM "Build the Node package, which needs node, npm and patchelf" OFF)
option(POLYKERN_TESTS "Build the tests and the examples, which need every backend and the tools" OFF)
option(POLYKERN_WERROR "Treat warnings as errors" OFF)
option(POLYKERN_JOIN "Compile each folder as one file: a whole build is faster, and a small change slower" ON)
option(POLYKERN_PRECOMPILE "Precompile other projects' headers: a cold build is faster, but ccache cannot serve it" OFF)
set(POLYKERN_SANITIZE "" CACHE STRING "What Clang's -fsanitize= gets for the whole build")

# The tests cover the Node package wherever this machine's Node could load it.
if(POLYKERN_TESTS AND NOT POLYKERN_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  set(POLYKERN_NPM ON)
endif()

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)
include(cmake/Sanitize.cmake)
include(cmake/Targets.cmake)

add_subdirectory(host)
add_subdirectory(ir)
add_subdirectory(core)
add_subdirectory(core/io)
add_subdirectory(backends)
if(POLYKERN_TOOLS OR POLYKERN_TESTS)
  add_subdirectory(tools)
endif()
if(POLYKERN_NPM)
  add_subdirectory(bindings/node)
endif()
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(POLYKERN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
