# find_package(polykern) gives polykern::polykern. With COMPONENTS plugin it also gives polykern::plugin, which a
# backend links and which needs fmt's headers.
include(${CMAKE_CURRENT_LIST_DIR}/polykern-targets.cmake)

foreach(polykern_component IN LISTS polykern_FIND_COMPONENTS)
  if(polykern_component STREQUAL "plugin")
    include(CMakeFindDependencyMacro)
    find_dependency(fmt)
    include(${CMAKE_CURRENT_LIST_DIR}/polykern-plugin-targets.cmake)
    set(polykern_plugin_FOUND TRUE)
  elseif(polykern_FIND_REQUIRED_${polykern_component})
    set(polykern_FOUND FALSE)
    set(polykern_NOT_FOUND_MESSAGE "polykern has no component '${polykern_component}'; its only one is 'plugin'")
  endif()
endforeach()
