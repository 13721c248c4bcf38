# The native peer is built only on request, and only where OpenBLAS is installed: ninja peer_native.
find_package(TBB QUIET)
pkg_check_modules(openblas QUIET IMPORTED_TARGET openblas)
if(TBB_FOUND AND openblas_FOUND)
  add_executable(peer_native EXCLUDE_FROM_ALL peer_native.cpp)
  target_compile_features(peer_native PRIVATE cxx_std_20)
  target_compile_options(peer_native PRIVATE -O3 -march=native -mprefer-vector-width=512 -ffast-math)
  target_link_options(peer_native PRIVATE -ffast-math)
  # Strict C++ would stop GCC from fusing a multiply with an add.
  set_target_properties(peer_native PROPERTIES CXX_EXTENSIONS ON)
  target_link_libraries(peer_native PRIVATE TBB::tbb PkgConfig::openblas)
endif()
