polykern_test(random_lambdas_test program.cpp random_lambdas_test.cpp)
# Signed overflow wraps in a kernel, and a product is rounded under `Tactic::precision`. The programs mix types on purpose.
target_compile_options(random_lambdas_test PRIVATE -fwrapv -ffp-contract=off -Wno-conversion -Wno-sign-conversion
                                                   -Wno-sign-compare -Wno-double-promotion -Wno-bool-compare
                                                   -Wno-unknown-warning-option)
target_link_libraries(random_lambdas_test PRIVATE polykern)
target_compile_definitions(random_lambdas_test PRIVATE ${backend_list})
add_dependencies(random_lambdas_test ${plugins})
polykern_hurry_llvmpipe(random_lambdas_test)
