// A libEGL.so.1 in front of ANGLE's, which it links. ANGLE gives ES 3.1 to a program that asks for ES 2.0. This asks it
// for nothing beyond ES 2.0 instead, and with WEBGL=1 for the checks that it makes in a browser.
#include <EGL/egl.h>
#include <dlfcn.h>
#include <stddef.h>

enum { backwards_compatible = 0x3483, webgl_compatibility = 0x33AC, most_attributes = 64 };

EGLContext eglCreateContext(EGLDisplay dpy, EGLConfig config, EGLContext share_context, const EGLint* attrib_list) {
  EGLint all[most_attributes] = {backwards_compatible, EGL_FALSE, webgl_compatibility, WEBGL};
  size_t count = 4;
  for (; *attrib_list != EGL_NONE && count + 2 < most_attributes; attrib_list += 2) {
    all[count++] = attrib_list[0];
    all[count++] = attrib_list[1];
  }
  all[count] = EGL_NONE;
  const PFNEGLCREATECONTEXTPROC create = (PFNEGLCREATECONTEXTPROC)dlsym(RTLD_NEXT, "eglCreateContext");
  return create(dpy, config, share_context, all);
}
