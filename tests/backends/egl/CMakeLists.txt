polykern_test(egl_test egl_test.cpp)
target_link_libraries(egl_test PRIVATE polykern_egl)
