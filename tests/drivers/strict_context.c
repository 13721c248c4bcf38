// A libEGL.so.1 in front of ANGLE's, which it links. ANGLE gives ES 3.1 to a program that asks for ES 2.0. This asks it
// for nothing beyond ES 2.0 instead, and with WEBGL=1 for the checks that it makes in a browser.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): it makes RTLD_NEXT known.
#include <EGL/egl.h>
#include <dlfcn.h>
#include <stddef.h>

enum { kBackwardsCompatible = 0x3483, kWebGlCompatibility = 0x33AC, kMostAttributes = 64 };

EGLContext eglCreateContext(EGLDisplay dpy, EGLConfig config, EGLContext share_context, const EGLint* attrib_list) {
  EGLint all[kMostAttributes] = {kBackwardsCompatible, EGL_FALSE, kWebGlCompatibility, WEBGL};
  size_t count = 4;
  for (; *attrib_list != EGL_NONE && count + 2 < kMostAttributes; attrib_list += 2) {
    all[count++] = attrib_list[0];
    all[count++] = attrib_list[1];
  }
  all[count] = EGL_NONE;
  const PFNEGLCREATECONTEXTPROC create = (PFNEGLCREATECONTEXTPROC)dlsym(RTLD_NEXT, "eglCreateContext");
  return create(dpy, config, share_context, all);
}
