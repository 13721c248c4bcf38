# Looks for what the backends need, and sets has_<package> under the name that Debian and Ubuntu give each.

# LLVM reports each library of its own that it cannot find, though linking its shared library needs none of them.
set(CMAKE_MESSAGE_LOG_LEVEL NOTICE)
find_package(LLVM 19.1 QUIET CONFIG HINTS /usr/lib/llvm-19)
unset(CMAKE_MESSAGE_LOG_LEVEL)
set(has_llvm-19-dev ${LLVM_FOUND})
find_package(TBB QUIET)
set(has_libtbb-dev ${TBB_FOUND})
find_library(SLEEF_LIBRARY sleef)
set(has_libsleef-dev ${SLEEF_LIBRARY})

# The loaders of Vulkan and EGL are opened at run time, so only their headers are needed.
find_path(VULKAN_HEADERS vulkan/vulkan_raii.hpp)
set(has_libvulkan-dev ${VULKAN_HEADERS})
find_path(EGL_HEADERS EGL/eglext.h)
set(has_libegl-dev ${EGL_HEADERS})
find_program(GLAD glad)
set(has_python3-glad ${GLAD})
find_package(spirv_cross_c_shared QUIET)
set(has_libspirv-cross-c-shared-dev ${spirv_cross_c_shared_FOUND})

# Debian's shared shaderc has unresolved symbols, and its "combined" archive holds neither glslang nor SPIRV-Tools.
# Later releases of glslang merge the last four into its main library, one after another.
foreach(name shaderc_combined glslang SPIRV SPIRV-Tools-opt SPIRV-Tools MachineIndependent GenericCodeGen OSDependent
             OGLCompiler)
  find_library(${name}_LIBRARY ${name})
  if(${name}_LIBRARY)
    list(APPEND shaderc_libraries ${${name}_LIBRARY})
  endif()
endforeach()
set(has_libshaderc-dev ${shaderc_combined_LIBRARY})
set(has_glslang-dev ${glslang_LIBRARY})
set(has_spirv-tools ${SPIRV-Tools-opt_LIBRARY})
