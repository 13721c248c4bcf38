file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(polykern-jobs ${sources})
polykern_target(polykern-jobs)
target_link_libraries(polykern-jobs PRIVATE polykern fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
