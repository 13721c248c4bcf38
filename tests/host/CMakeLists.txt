# The library as a guest in a process. Each scenario has a process of its own, so that the drivers start under it.
find_package(TBB REQUIRED)
add_executable(host_test main.cpp exits.cpp float_modes.cpp forks.cpp limits.cpp locales.cpp)
polykern_test_target(host_test)
target_link_libraries(host_test PRIVATE polykern TBB::tbb)

set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
file(MAKE_DIRECTORY ${locales})
add_test(NAME host_german_locale COMMAND localedef -i de_DE -f ISO-8859-1 ${locales}/de_DE)
set_tests_properties(host_german_locale PROPERTIES FIXTURES_SETUP german_locale)

function(scenario name backend)
  set(test host_${name}_${backend})
  add_test(NAME ${test} COMMAND host_test ${name} ${backend})
  set_tests_properties(${test} PROPERTIES TIMEOUT 120 ENVIRONMENT_MODIFICATION
                                          "POLYKERN_CACHE_DIR=set:;POLYKERN_BACKEND=unset:;LOCPATH=set:${locales}")
  polykern_hurry_llvmpipe(${test})
endfunction()

get_property(backends GLOBAL PROPERTY POLYKERN_BACKENDS)
foreach(backend default reference ${backends})
  foreach(name float_modes call_at_exit first_call_at_exit fork fork_while_busy little_memory no_threads)
    scenario(${name} ${backend})
  endforeach()
endforeach()
scenario(shared_tbb cpu)
scenario(half_a_gigabyte default)
scenario(locale default)
set_tests_properties(host_locale_default PROPERTIES FIXTURES_REQUIRED german_locale)
