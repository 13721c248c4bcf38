# Every operation on tensors, against NumPy. The interpreter compiles nothing, so it gets the most cases.
find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(calculator ${sources})
polykern_test_target(calculator)
target_link_libraries(calculator PRIVATE polykern nlohmann_json::nlohmann_json)

function(numpy_test backend count)
  polykern_add_test(numpy_${backend} ${POLYKERN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/against_numpy.py
                    $<TARGET_FILE:calculator> ${backend} --count ${count})
  polykern_hurry_llvmpipe(numpy_${backend})
endfunction()

numpy_test(reference 20)
get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
foreach(backend ${backends})
  numpy_test(${backend} 2)
endforeach()
