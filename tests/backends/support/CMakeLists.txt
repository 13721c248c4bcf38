function(polykern_suite name)
  add_library(polykern_${name}_suite OBJECT ${ARGN})
  polykern_test_target(polykern_${name}_suite)
  target_include_directories(polykern_${name}_suite PUBLIC ${PROJECT_SOURCE_DIR}/core/include)
  target_link_libraries(polykern_${name}_suite PUBLIC polykern_ir GTest::gmock ${CMAKE_DL_LIBS})
endfunction()

# The tests that every backend must pass. A test program links this and defines `polykern::test::subjects()`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
polykern_suite(backend ${sources})

# More of them, for the backends that compute `Math` functions by the expansions of ir/lower.
polykern_suite(maths expansions/maths_test.cpp)

# Those for the backends that hand work to a GPU's driver, and report its `loop_budget`.
polykern_suite(driver drivers/loops_test.cpp drivers/order_test.cpp)
