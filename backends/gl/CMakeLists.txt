polykern_backend(gl compute_program.cpp device.cpp export.cpp fragment_plan.cpp fragment_program.cpp gpu.cpp limits.cpp shader.cpp
                 storage_buffer.cpp texture.cpp)
target_link_libraries(polykern_gl PRIVATE polykern_egl polykern_cross polykern_glsl_backend)
