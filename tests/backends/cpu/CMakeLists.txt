polykern_test(cpu_test arm_test.cpp cpu_test.cpp group.cpp schedules_test.cpp strips_test.cpp)
target_link_libraries(cpu_test PRIVATE polykern_samples polykern_backend_suite polykern_instruction_sets)
target_compile_definitions(cpu_test PRIVATE POLYKERN_CPU_PLUGIN="$<TARGET_FILE:polykern_cpu>")
add_dependencies(cpu_test polykern_cpu)
