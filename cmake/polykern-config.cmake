# find_package(polykern) gives polykern::polykern, and polykern::io if that is installed; COMPONENTS io insists on it.
# With COMPONENTS plugin it also gives polykern::plugin, which a backend links and which needs fmt's headers.
include(${CMAKE_CURRENT_LIST_DIR}/polykern-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/polykern-io-targets.cmake OPTIONAL)

foreach(polykern_component IN LISTS polykern_FIND_COMPONENTS)
  if(polykern_component STREQUAL "plugin")
    include(CMakeFindDependencyMacro)
    find_dependency(fmt)
    include(${CMAKE_CURRENT_LIST_DIR}/polykern-plugin-targets.cmake)
    set(polykern_plugin_FOUND TRUE)
  elseif(polykern_component STREQUAL "io" AND TARGET polykern::io)
    set(polykern_io_FOUND TRUE)
  elseif(polykern_FIND_REQUIRED_${polykern_component})
    set(polykern_FOUND FALSE)
    set(polykern_NOT_FOUND_MESSAGE "this polykern has no component '${polykern_component}'; there are 'plugin' and, if it is installed, 'io'")
  endif()
endforeach()
