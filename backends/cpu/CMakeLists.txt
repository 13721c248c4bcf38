# The tests link the instruction sets by themselves, to look at those of other processors.
set(instruction_sets ${CMAKE_CURRENT_SOURCE_DIR}/schedule/instruction_set.cpp)
add_library(polykern_instruction_sets STATIC ${instruction_sets})
polykern_target(polykern_instruction_sets)
target_include_directories(polykern_instruction_sets SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
target_link_libraries(polykern_instruction_sets PUBLIC LLVM)

polykern_backend(cpu EXCEPT ${instruction_sets})
# Generated code names SLEEF's functions and the plugin's own code does not, so the linker is told to keep it.
set(libraries TBB::tbb ${CMAKE_DL_LIBS} -Wl,--push-state,--no-as-needed ${SLEEF_LIBRARY} -Wl,--pop-state)
# It is still called while the process exits, so it keeps its statics: see host/exit_watch.hpp.
set(options LINKER:--wrap=__cxa_atexit)
target_link_libraries(polykern_cpu PRIVATE polykern_instruction_sets ${libraries})
target_link_options(polykern_cpu PRIVATE ${options})

if(POLYKERN_NPM)
  include(static_llvm.cmake)
endif()
