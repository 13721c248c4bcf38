find_package(nlohmann_json REQUIRED)

add_executable(random_runner runner.cpp)
polykern_test_target(random_runner)
target_link_libraries(random_runner PRIVATE polykern_tools nlohmann_json::nlohmann_json)

# polykern_random(name seed count targets...) adds the test random_<name>.
function(polykern_random name seed count)
  add_test(NAME random_${name} COMMAND ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/check.js --build ${PROJECT_BINARY_DIR}
                                       --seed ${seed} --count ${count} --failures 1 ${ARGN})
endfunction()

polykern_random(passes 1 300 simplified scheduled)
polykern_random(wholes 6001 200 --family wholes narrow cpu)
polykern_random(contractions 7001 50 --family contractions scheduled cpu)
polykern_random(changes 8001 100 --family changes scheduled cpu)
polykern_random(cpu 1001 300 cpu)
polykern_random(borrowed 5001 100 cpu_borrowing)
polykern_random(vulkan 2001 100 vulkan)
polykern_validate_vulkan(random_vulkan)
polykern_hurry_llvmpipe(random_vulkan)
polykern_random(gl 3001 70 gl_compute gl_fragment)
polykern_hurry_llvmpipe(random_gl)
polykern_random(gles2 4001 100 gles2)
polykern_validate_gles2(random_gles2 GALLIUM_DRIVER=softpipe)
