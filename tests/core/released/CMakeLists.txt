polykern_test(released_test released_test.cpp)
target_link_libraries(released_test PRIVATE polykern)
target_compile_definitions(released_test PRIVATE RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}")
polykern_hurry_llvmpipe(released_test)

# This target is never built: it gives clang-tidy its flags.
add_library(released_save OBJECT EXCLUDE_FROM_ALL save.cpp)
polykern_target(released_save)
target_link_libraries(released_save PRIVATE polykern)
