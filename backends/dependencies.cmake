# Looks for what the backends need, and sets has_<package> under the name that Debian and Ubuntu give each.

# LLVM reports each library of its own that it cannot find, though linking its shared library needs none of them.
set(CMAKE_MESSAGE_LOG_LEVEL NOTICE)
# LLVM answers only to its exact release, so each is asked for in turn, unless LLVM_DIR names one.
set(llvm_releases 19 20 21 22)
if(EXISTS "${LLVM_DIR}/LLVMConfig.cmake")
  find_package(LLVM QUIET CONFIG)
endif()
foreach(release ${llvm_releases})
  if(NOT LLVM_FOUND)
    find_package(LLVM ${release}.1 QUIET CONFIG HINTS /usr/lib/llvm-${release})
  endif()
endforeach()
unset(CMAKE_MESSAGE_LOG_LEVEL)
if(LLVM_FOUND AND LLVM_VERSION_MAJOR IN_LIST llvm_releases)
  set(has_llvm-19-dev TRUE)
elseif(LLVM_FOUND)
  list(JOIN llvm_releases ", " known)
  message(NOTICE "polykern: LLVM_DIR names LLVM ${LLVM_VERSION_MAJOR}, which is none of ${known}")
endif()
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

# The first folder that has any shaderc decides, so that the parts of two releases are not mixed. Debian 12's shared
# library has unresolved symbols, which is why the archive beside it comes before that name.
find_library(SHADERC_LIBRARY NAMES shaderc_shared shaderc_combined shaderc NAMES_PER_DIR)
find_path(SHADERC_HEADERS shaderc/shaderc.hpp)
set(shaderc_libraries ${SHADERC_LIBRARY})
set(has_libshaderc-dev ${SHADERC_LIBRARY})
set(has_glslang-dev TRUE)
set(has_spirv-tools TRUE)
if(SHADERC_LIBRARY MATCHES "\\.a$")
  # Debian's "combined" archive holds neither glslang nor SPIRV-Tools. Later releases of glslang merge the last four
  # into its main library, one after another.
  foreach(name glslang SPIRV SPIRV-Tools-opt SPIRV-Tools MachineIndependent GenericCodeGen OSDependent OGLCompiler)
    find_library(${name}_LIBRARY ${name})
    if(${name}_LIBRARY)
      list(APPEND shaderc_libraries ${${name}_LIBRARY})
    endif()
  endforeach()
  set(has_glslang-dev ${glslang_LIBRARY})
  set(has_spirv-tools ${SPIRV-Tools-opt_LIBRARY})
endif()
