# The Node package: its addon, and the target polykern_npm, which packs it into npm/.
find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)
find_program(NPM_PROGRAM npm REQUIRED)

# The headers of Node-API and the tests' tools come from npm. They go into the build, again whenever their list changes.
set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
foreach(file .npmrc package.json package-lock.json)
  configure_file(${file} ${file} COPYONLY)
endforeach()
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json lock)
if(NOT EXISTS ${modules}/.${lock})
  execute_process(COMMAND ${NPM_PROGRAM} ci --include=dev --prefer-offline WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${modules}/.${lock})
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
add_library(polykern_node MODULE ${sources})
polykern_target(polykern_node)
target_include_directories(polykern_node SYSTEM PRIVATE ${modules}/node-addon-api ${modules}/node-api-headers/include)
target_compile_definitions(polykern_node PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS)
target_link_libraries(polykern_node PRIVATE polykern polykern_host fmt::fmt)
# Node unloads an addon with the last worker thread that used it, while the library may still hold its callbacks.
target_link_options(polykern_node PRIVATE LINKER:-z,nodelete)
set_target_properties(polykern_node PROPERTIES PREFIX "" OUTPUT_NAME polykern SUFFIX .node
                                               LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# build.json tells pack.js what goes into the tarball.
get_property(plugins GLOBAL PROPERTY POLYKERN_BACKENDS)
list(TRANSFORM plugins PREPEND polykern_)
list(TRANSFORM plugins REPLACE cpu cpu_static)
list(TRANSFORM plugins REPLACE .+ $<TARGET_FILE:\\0> OUTPUT_VARIABLE plugin_files)
get_property(packages GLOBAL PROPERTY POLYKERN_BACKEND_PACKAGES)
list(APPEND packages libfmt-dev libxxhash-dev)
list(REMOVE_DUPLICATES packages)
file(GENERATE OUTPUT build.json CONTENT "{
  \"version\": \"${PROJECT_VERSION}\",
  \"addon\": \"$<TARGET_FILE:polykern_node>\",
  \"plugins\": \"${plugin_files}\",
  \"debianPackages\": \"${packages}\",
  \"modules\": \"${modules}\"
}
")
add_custom_target(polykern_npm ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/pack/pack.js build.json
                               ${PROJECT_BINARY_DIR}/npm VERBATIM)
add_dependencies(polykern_npm polykern_node ${plugins})
