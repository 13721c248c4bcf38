# What the project's own targets have in common.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES -O)
  # A project that chose nothing should not get a slow compiler of kernels. This holds for polykern's folders alone.
  string(APPEND CMAKE_CXX_FLAGS " -O2")
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# The library finds its plugins beside it. `$<0:>` stops a generator from adding a folder for each configuration.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib$<0:>)

function(polykern_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # The interpreter and constant folding must round each operation by itself.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -ffp-contract=off
                                           $<$<BOOL:${POLYKERN_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD OFF)
  set_property(GLOBAL APPEND PROPERTY POLYKERN_TARGETS ${target})
endfunction()

# polykern_backend(name sources...) makes the target polykern_<name>, a plugin beside the library.
function(polykern_backend name)
  set(target polykern_${name})
  add_library(${target} MODULE ${ARGN})
  polykern_target(${target})
  target_link_libraries(${target} PRIVATE polykern_plugin)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/polykern$<0:>)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/polykern COMPONENT ${name})
endfunction()
