polykern_test_plugin(faulty faulty_plugin.cpp)
target_include_directories(polykern_faulty PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(polykern_faulty PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(polykern_faulty PRIVATE INNER_PLUGIN="$<TARGET_FILE:polykern_simplified>")
add_dependencies(polykern_faulty polykern_simplified)

polykern_test(faults_test sweep_test.cpp)
target_link_libraries(faults_test PRIVATE polykern)
target_compile_definitions(faults_test PRIVATE FAULTY_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(faults_test polykern_faulty)

# It runs in two halves, since under the sanitizers it is the longest test. `Device::info` would probe any driver in sight.
polykern_add_test(faults_test_with_fallback faults_test)
set(no_drivers VK_DRIVER_FILES=none __EGL_VENDOR_LIBRARY_FILENAMES=none)
set_tests_properties(faults_test PROPERTIES ENVIRONMENT "GTEST_FILTER=-*AnotherBackend*;${no_drivers}")
set_tests_properties(faults_test_with_fallback PROPERTIES ENVIRONMENT "GTEST_FILTER=*AnotherBackend*;${no_drivers}")
