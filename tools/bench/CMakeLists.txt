foreach(name operations overheads twins)
  polykern_tool(polykern-${name} ${name}.cpp)
endforeach()
add_subdirectory(everyday)
add_subdirectory(jobs)

# The native peers are built only on request, as compare.py does, and only where OpenBLAS is installed.
find_package(TBB QUIET)
pkg_check_modules(openblas QUIET IMPORTED_TARGET openblas)
if(NOT TBB_FOUND OR NOT openblas_FOUND)
  return()
endif()

foreach(peer peer_native peer_siblings peer_operations)
  add_executable(${peer} EXCLUDE_FROM_ALL ${peer}.cpp)
  target_compile_features(${peer} PRIVATE cxx_std_20)
  target_compile_options(${peer} PRIVATE -O3 -march=native -mprefer-vector-width=512 -ffast-math)
  target_link_options(${peer} PRIVATE -ffast-math)
  # Strict C++ would stop GCC from fusing a multiply with an add.
  set_target_properties(${peer} PROPERTIES CXX_EXTENSIONS ON)
  target_link_libraries(${peer} PRIVATE TBB::tbb PkgConfig::openblas)
endforeach()
