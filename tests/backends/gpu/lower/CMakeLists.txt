add_library(simulated_gpu MODULE simulated_gpu.cpp)
polykern_target(simulated_gpu)
target_link_libraries(simulated_gpu PRIVATE polykern_gpu)
set_target_properties(simulated_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

polykern_test(legalize_test legalize_test.cpp ../quirks/quirks_test.cpp)
target_link_libraries(legalize_test PRIVATE polykern_gpu polykern_backend_suite polykern_maths_suite)
target_compile_definitions(legalize_test PRIVATE SIMULATED_GPU="$<TARGET_FILE:simulated_gpu>")
add_dependencies(legalize_test simulated_gpu)
