# Gives each of the project's targets one of a few precompiled headers, which spares parsing them for every file.

set(standard algorithm array bit cmath deque functional map memory optional set span string unordered_map variant vector)
list(TRANSFORM standard REPLACE .+ <\\0>)

# precompile(name headers...) makes the target precompiled_<name>, which holds nothing else.
function(precompile name)
  set(target precompiled_${name})
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${target}.cpp)
  polykern_target(${target})
  target_precompile_headers(${target} PRIVATE ${standard} ${ARGN})
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

get_property(targets GLOBAL PROPERTY POLYKERN_TARGETS)

precompile(compiler <fmt/core.h>)
precompile(library <atomic> <chrono> <filesystem> <future> <mutex> <sstream> <fmt/format.h>)
precompile(vulkan <mutex> <fmt/format.h> backends/vulkan/api.hpp)
target_include_directories(precompiled_vulkan SYSTEM PRIVATE ${VULKAN_HEADERS})
precompile(tests <filesystem> <future> <random> <fmt/format.h> <gmock/gmock.h>)
target_compile_options(precompiled_tests PRIVATE -O0)
target_compile_definitions(precompiled_tests PRIVATE GTEST_HAS_PTHREAD=1)

foreach(target ${targets})
  get_target_property(options ${target} COMPILE_OPTIONS)
  if(options MATCHES ";-O[123s]$|thread")
    continue()
  elseif(-O0 IN_LIST options)
    set(kind tests)
    target_compile_definitions(${target} PRIVATE GTEST_HAS_PTHREAD=1)
  elseif(target MATCHES "^polykern_(ir|js|texels)$")
    set(kind compiler)
  elseif(target STREQUAL polykern_vulkan)
    set(kind vulkan)
  else()
    set(kind library)
  endif()
  target_precompile_headers(${target} REUSE_FROM precompiled_${kind})
  # A precompiled header serves only code that is compiled as it was.
  target_compile_options(${target} PRIVATE -fPIC)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_DEFINITIONS>)
endforeach()
