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

# polykern_target(target [WHOLE] [PRECOMPILED name]) gives a target the project's flags. It uses the headers that
# polykern_precompile has under that name, by default `library`; `none` is for a target with flags of its own.
# WHOLE joins its files across their folders, for a small target whose time goes to another project's headers.
function(polykern_target target)
  cmake_parse_arguments(PARSE_ARGV 1 given WHOLE PRECOMPILED "")
  if(NOT given_PRECOMPILED)
    set(given_PRECOMPILED library)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # The interpreter and constant folding must round each operation by itself.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -ffp-contract=off
                                           $<$<BOOL:${POLYKERN_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  polykern_join(${target} ${given_WHOLE})
  if(TARGET precompiled_${given_PRECOMPILED})
    target_precompile_headers(${target} REUSE_FROM precompiled_${given_PRECOMPILED})
    # A precompiled header serves only code that is compiled as it was.
    target_compile_options(${target} PRIVATE -fPIC)
    target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:precompiled_${given_PRECOMPILED},COMPILE_DEFINITIONS>)
  endif()
endfunction()

# Most of a file's time goes to the headers and templates that all share, so a target's files in one folder are compiled
# as one. Their private names must therefore differ.
function(polykern_join target whole)
  get_target_property(files ${target} SOURCES)
  list(LENGTH files count)
  if(NOT POLYKERN_JOIN OR count EQUAL 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(file ${files})
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    if(whole)
      set(group all)
    endif()
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # GCC takes a joined file for a header.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endfunction()

# polykern_precompile(name headers...) makes the target precompiled_<name>, which holds these and the standard library's.
function(polykern_precompile name)
  set(standard algorithm array atomic bit chrono cmath deque filesystem functional future map memory mutex optional set
               span sstream string unordered_map variant vector)
  list(TRANSFORM standard REPLACE .+ <\\0>)
  set(target precompiled_${name})
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${target}.cpp)
  polykern_target(${target} PRECOMPILED none)
  target_precompile_headers(${target} PRIVATE ${standard} <fmt/format.h> ${ARGN})
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

if(POLYKERN_PRECOMPILE)
  polykern_precompile(library)
endif()

# polykern_backend(name [EXCEPT files...]) makes the plugin polykern_<name>, beside the library, from the current folder.
function(polykern_backend name)
  set(target polykern_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" EXCEPT)
  list(REMOVE_ITEM sources ${given_EXCEPT})
  add_library(${target} MODULE ${sources})
  polykern_target(${target})
  target_link_libraries(${target} PRIVATE polykern_plugin)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/polykern$<0:>)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/polykern COMPONENT ${name})
endfunction()
