# The tests that every backend must pass. A test program links this and defines `polykern::test::subjects()`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern_backend_suite OBJECT ${sources})
polykern_test_target(polykern_backend_suite)
target_include_directories(polykern_backend_suite PUBLIC ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(polykern_backend_suite PUBLIC polykern_ir GTest::gmock ${CMAKE_DL_LIBS})

# More of them, for the backends that run on the expansions of ir/passes/legalize.
add_library(polykern_maths_suite OBJECT expansions/maths_test.cpp)
polykern_test_target(polykern_maths_suite)
target_link_libraries(polykern_maths_suite PUBLIC polykern_backend_suite)

# Those for the backends that hand work to a GPU's driver, and report its `loop_budget`.
add_library(polykern_driver_suite OBJECT drivers/loops_test.cpp drivers/order_test.cpp)
polykern_test_target(polykern_driver_suite)
target_link_libraries(polykern_driver_suite PUBLIC polykern_backend_suite)
