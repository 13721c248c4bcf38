set(ways prefix packages options)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND ways 32_bit)
endif()
foreach(way ${ways})
  add_test(NAME install_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${way} ${PROJECT_BINARY_DIR} ${CMAKE_INSTALL_LIBDIR})
  # They run one at a time, so a cost starts them early: at the end they would leave the other cores idle.
  set_tests_properties(install_${way} PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}"
                                                 RESOURCE_LOCK install_manifest COST 20)
endforeach()

# The tests above build these outside the tree. This target is never built: it gives clang-tidy its flags.
add_library(installed_program OBJECT EXCLUDE_FROM_ALL program.cpp files.cpp)
polykern_target(installed_program)
set_target_properties(installed_program PROPERTIES UNITY_BUILD OFF)
target_link_libraries(installed_program PRIVATE polykern)
