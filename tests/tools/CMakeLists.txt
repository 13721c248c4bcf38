polykern_test(tools_test check_test.cpp)
target_link_libraries(tools_test PRIVATE polykern_tools)

foreach(topic machine formats tables pictures run profile conformance reports export export_gles2 export_shaders
              snapshots)
  polykern_python_test(command_${topic} ${topic}_test)
  polykern_hurry_llvmpipe(command_${topic})
endforeach()

# The order of a formula's instructions follows the order in which the C++ compiler evaluates operands.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64))
  set_tests_properties(command_snapshots PROPERTIES DISABLED ON)
endif()
