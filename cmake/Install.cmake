# The installed package. Every path in it is relative, so the prefix may be moved. The components are those of
# Package.cmake.
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/polykern)

# polykern::polykern, for programs.
install(TARGETS polykern EXPORT polykern-targets LIBRARY COMPONENT core NAMELINK_COMPONENT dev
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE TYPE DOC COMPONENT core)
install(DIRECTORY core/include/polykern TYPE INCLUDE COMPONENT dev)
install(EXPORT polykern-targets NAMESPACE polykern:: DESTINATION ${package_directory} COMPONENT dev)

write_basic_package_version_file(polykern-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/polykern-config.cmake ${PROJECT_BINARY_DIR}/polykern-config-version.cmake
        DESTINATION ${package_directory} COMPONENT dev)

file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/polykern.pc.in polykern.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/polykern.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT dev)

# polykern::io. Its files for CMake and pkg-config go with the library, so that the others work without it.
if(TARGET polykern_io)
  install(TARGETS polykern_io EXPORT polykern-io-targets LIBRARY COMPONENT io)
  install(EXPORT polykern-io-targets NAMESPACE polykern:: DESTINATION ${package_directory} COMPONENT io)
  configure_file(cmake/polykern-io.pc.in polykern-io.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/polykern-io.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT io)
endif()

# polykern::plugin, for backends. Its headers name each other as "ir/..." and "backends/...", so they get a root of
# their own, which only that target puts on the include path. The passes stay inside, so that they are free to change.
set(plugin_root ${CMAKE_INSTALL_INCLUDEDIR}/polykern-plugin)
install(FILES ir/elements.def ir/evaluate.hpp ir/features.hpp ir/interpret.hpp ir/kernel.hpp ir/opcode.hpp ir/opcodes.def
              ir/print.hpp ir/type.hpp DESTINATION ${plugin_root}/ir COMPONENT dev)
install(FILES backends/common/backend.hpp DESTINATION ${plugin_root}/backends/common COMPONENT dev)
install(FILES backends/common/plugin.map DESTINATION ${package_directory} COMPONENT dev)
target_link_options(polykern_plugin INTERFACE
                    $<INSTALL_INTERFACE:LINKER:--version-script=$<INSTALL_PREFIX>/${package_directory}/plugin.map>)
set_target_properties(polykern_plugin PROPERTIES EXPORT_NAME plugin)
set_target_properties(polykern_ir PROPERTIES EXPORT_NAME ir)
set_target_properties(polykern_host PROPERTIES EXPORT_NAME host)
# Not beside the library, where "libpolykern_plugin" would look like a backend.
install(TARGETS polykern_plugin polykern_ir polykern_host EXPORT polykern-plugin-targets
        ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/polykern-plugin COMPONENT dev
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${plugin_root})
install(EXPORT polykern-plugin-targets NAMESPACE polykern:: DESTINATION ${package_directory} COMPONENT dev)
