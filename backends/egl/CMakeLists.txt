# What the GL backends share.

# "--reproducible" takes the specification that came with glad in place of a download, and "--mx" gives each context a
# function table of its own. Only extensions with functions or constants that a backend uses need be named.
set(glad ${CMAKE_CURRENT_BINARY_DIR}/glad)
set(extensions GL_EXT_disjoint_timer_query GL_EXT_draw_buffers GL_KHR_robustness)
list(JOIN extensions "," extensions)
add_custom_command(
  OUTPUT ${glad}/src/gles2.c ${glad}/include/glad/gles2.h
  COMMAND ${GLAD} --quiet --reproducible --api gles2=3.1 --extensions ${extensions} --out-path ${glad} c --mx
  VERBATIM)
add_library(polykern_glad STATIC ${glad}/src/gles2.c)
set_target_properties(polykern_glad PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(polykern_glad SYSTEM PUBLIC ${glad}/include)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(polykern_egl STATIC ${sources})
polykern_target(polykern_egl)
target_include_directories(polykern_egl SYSTEM PUBLIC ${EGL_HEADERS})
target_link_libraries(polykern_egl PUBLIC polykern_gpu polykern_glad ${CMAKE_DL_LIBS})
