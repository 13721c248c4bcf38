# Each example checks its own result, so each is a test too.
foreach(name text_kernel lambda_kernel operations network kmeans equalize filters raytracer simulation monte_carlo
             vectors)
  add_executable(${name} ${name}.cpp)
  polykern_test_target(${name})
  target_link_libraries(${name} PRIVATE polykern::polykern polykern::io)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()

get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
foreach(backend ${backends})
  add_test(NAME example_vectors_${backend} COMMAND vectors)
  set_tests_properties(example_vectors_${backend} PROPERTIES ENVIRONMENT POLYKERN_BACKEND=${backend})
endforeach()
