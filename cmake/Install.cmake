# The installed package. Every path in it is relative, so the prefix may be moved.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/polykern)

# polykern::polykern, for programs.
install(DIRECTORY core/include/polykern TYPE INCLUDE)
install(TARGETS polykern EXPORT polykern-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT polykern-targets NAMESPACE polykern:: DESTINATION ${package_directory})

# polykern::plugin, for backends. Its headers name each other as "ir/..." and "backends/...", so they get a root of
# their own, which only that target puts on the include path.
set(plugin_root ${CMAKE_INSTALL_INCLUDEDIR}/polykern-plugin)
install(DIRECTORY ir DESTINATION ${plugin_root} FILES_MATCHING PATTERN js EXCLUDE PATTERN texels EXCLUDE
        PATTERN *.hpp PATTERN *.def)
install(FILES backends/common/backend.hpp backends/common/cache.hpp DESTINATION ${plugin_root}/backends/common)
install(FILES backends/common/plugin.map DESTINATION ${package_directory})
target_link_options(polykern_plugin INTERFACE
                    $<INSTALL_INTERFACE:LINKER:--version-script=$<INSTALL_PREFIX>/${package_directory}/plugin.map>)
set_target_properties(polykern_plugin PROPERTIES EXPORT_NAME plugin)
set_target_properties(polykern_ir PROPERTIES EXPORT_NAME ir)
# Not beside the library, where "libpolykern_plugin" would look like a backend.
install(TARGETS polykern_plugin polykern_ir EXPORT polykern-plugin-targets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/polykern-plugin
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${plugin_root})
install(EXPORT polykern-plugin-targets NAMESPACE polykern:: DESTINATION ${package_directory})

write_basic_package_version_file(polykern-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/polykern-config.cmake ${PROJECT_BINARY_DIR}/polykern-config-version.cmake
        DESTINATION ${package_directory})
