# These tests get the package as a user does. install.sh leaves a link to that user's project.
set(project ${CMAKE_CURRENT_BINARY_DIR}/project)
set(package_build ${PROJECT_BINARY_DIR}/bindings/node)
add_test(NAME node_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${project} ${package_build})
add_test(NAME node_remove COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${project})
set_tests_properties(node_install PROPERTIES FIXTURES_SETUP node_package COST 20)
set_tests_properties(node_remove PROPERTIES FIXTURES_CLEANUP node_package)

# polykern_node_test(name command...) adds the test node_<name>.
function(polykern_node_test name)
  polykern_add_test(node_${name} ${ARGN})
  set_tests_properties(node_${name} PROPERTIES FIXTURES_REQUIRED node_package
                                               ENVIRONMENT NODE_PATH=${project}/node_modules)
  polykern_hurry_llvmpipe(node_${name})
endfunction()

file(GLOB files CONFIGURE_DEPENDS *.test.js)
foreach(file ${files})
  cmake_path(GET file STEM name)
  polykern_node_test(${name} ${NODE_PROGRAM} --test ${file})
endforeach()

# Neither `import` nor TypeScript heeds NODE_PATH, so these run on copies in the project.
polykern_node_test(imports ${NODE_PROGRAM} --test ${project}/imports.mjs)
polykern_node_test(types ${package_build}/node_modules/.bin/tsc --strict --noEmit --module nodenext
                   ${project}/types.cts ${project}/types.mts)
