# Each example checks its own result, so each is a test too.
foreach(name text_kernel lambda_kernel operations network kmeans equalize filters raytracer simulation monte_carlo
             tensors vectors)
  add_executable(${name} ${name}.cpp)
  polykern_test_target(${name})
  target_link_libraries(${name} PRIVATE polykern::polykern polykern::io)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()

get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
foreach(backend ${backends})
  foreach(name tensors vectors)
    add_test(NAME example_${name}_${backend} COMMAND ${name})
    set_tests_properties(example_${name}_${backend} PROPERTIES ENVIRONMENT POLYKERN_BACKEND=${backend})
  endforeach()
  list(APPEND writing_one_file example_tensors_${backend})
endforeach()
set_tests_properties(example_tensors ${writing_one_file} PROPERTIES RESOURCE_LOCK tensors.npy)
