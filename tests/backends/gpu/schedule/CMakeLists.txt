add_library(polykern_scheduled MODULE plugin.cpp)
polykern_target(polykern_scheduled)
target_link_libraries(polykern_scheduled PRIVATE polykern_gpu)
set_target_properties(polykern_scheduled PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(polykern_samples OBJECT samples.cpp)
polykern_test_target(polykern_samples)
target_link_libraries(polykern_samples PUBLIC polykern_js polykern_backend_suite)

polykern_test(schedule_test choose_test.cpp groups_test.cpp join_lanes_test.cpp passes_test.cpp ../fusion/job.cpp ../fusion/fusion_test.cpp)
target_link_libraries(schedule_test PRIVATE polykern_samples polykern_backend_suite polykern_gpu)
target_compile_definitions(schedule_test PRIVATE SCHEDULED_PLUGIN="$<TARGET_FILE:polykern_scheduled>")
add_dependencies(schedule_test polykern_scheduled)
