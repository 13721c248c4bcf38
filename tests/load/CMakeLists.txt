set(sources main.cpp memory.cpp threads.cpp)
add_executable(load_test ${sources})
polykern_test_target(load_test)
target_link_libraries(load_test PRIVATE polykern)

get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
foreach(backend reference ${backends})
  polykern_add_test(load_${backend} load_test ${backend} threads=30 calls=10000 kernels=30)
  # In a process of its own, so that the statics are made as the driver starts.
  polykern_add_test(statics_${backend} load_test ${backend} statics=5)
  polykern_hurry_llvmpipe(load_${backend})
endforeach()
add_test(NAME load_finds_a_leak COMMAND load_test reference leak=10000)
set_tests_properties(load_finds_a_leak PROPERTIES PASS_REGULAR_EXPRESSION "not so that memory is flat")

# The same program with its own copy of `core`, under ThreadSanitizer. .ci/sanitize builds and runs it.
get_target_property(core polykern SOURCES)
get_target_property(libraries polykern LINK_LIBRARIES)
add_executable(load_tsan EXCLUDE_FROM_ALL ${sources} ${core})
polykern_target(load_tsan PRECOMPILED none)
target_compile_options(load_tsan PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(load_tsan PRIVATE -fsanitize=thread)
target_include_directories(load_tsan PRIVATE $<TARGET_PROPERTY:polykern,INCLUDE_DIRECTORIES>)
target_link_libraries(load_tsan PRIVATE ${libraries})
set_target_properties(load_tsan PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                                           EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(load_tsan polykern_faulty)
