polykern_backend(cpu)
target_include_directories(polykern_cpu SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Generated code names SLEEF's functions and the plugin's own code does not, so the linker is told to keep it.
target_link_libraries(polykern_cpu PRIVATE LLVM TBB::tbb ${CMAKE_DL_LIBS} -Wl,--push-state,--no-as-needed
                                           ${SLEEF_LIBRARY} -Wl,--pop-state)
# It is still called while the process exits, so it keeps its statics: see host/exit_watch.hpp.
target_link_options(polykern_cpu PRIVATE LINKER:--wrap=__cxa_atexit)
