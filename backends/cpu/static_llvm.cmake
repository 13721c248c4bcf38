# polykern_cpu_static is a second link of the plugin's objects, which holds the parts of LLVM that they use. The Node
# package carries it: LLVM's shared library, with all that it needs, is four times as large and as slow to load.

# llvm_config(variable arguments...)
function(llvm_config variable)
  execute_process(COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static ${ARGN} OUTPUT_VARIABLE words
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(words UNIX_COMMAND "${words}")
  set(${variable} ${words} PARENT_SCOPE)
endfunction()
llvm_config(archives --libfiles native orcjit passes)
llvm_config(system_libraries --system-libs)

add_library(polykern_cpu_static MODULE $<TARGET_OBJECTS:polykern_cpu> $<TARGET_OBJECTS:polykern_instruction_sets>
                                       ${CMAKE_CURRENT_LIST_DIR}/arc4random.c)
set_target_properties(polykern_cpu_static PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME polykern_cpu
                                                     LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/static)
target_link_libraries(polykern_cpu_static PRIVATE polykern_plugin ${libraries} ${archives} ${system_libraries})
target_link_options(polykern_cpu_static PRIVATE ${options} LINKER:--gc-sections LINKER:--as-needed)
add_dependencies(polykern_cpu_static polykern_cpu)
# LLVM calls these two.
set_property(GLOBAL APPEND PROPERTY POLYKERN_BACKEND_PACKAGES zlib1g-dev libzstd-dev)
