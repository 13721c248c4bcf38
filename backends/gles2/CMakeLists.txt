polykern_backend(gles2 abilities.cpp buffer.cpp device.cpp export.cpp plan.cpp probe.cpp program.cpp shader.cpp
                 standalone.cpp)
target_link_libraries(polykern_gles2 PRIVATE polykern_egl polykern_texels)
