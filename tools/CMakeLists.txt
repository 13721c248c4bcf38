if(NOT TARGET polykern_io)
  message(FATAL_ERROR "polykern: the tools and the tests need polykern::io, and POLYKERN_IO is ${POLYKERN_IO}")
endif()
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS common/*.cpp conformance/*.cpp formats/*.cpp measure/*.cpp)
add_library(polykern_tools STATIC ${sources})
polykern_target(polykern_tools WHOLE)
target_include_directories(polykern_tools PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(polykern_tools PUBLIC polykern_io fmt::fmt PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

# polykern_tool(name sources...) makes a program on top of that library.
function(polykern_tool name)
  add_executable(${name} ${ARGN})
  polykern_target(${name})
  target_link_libraries(${name} PRIVATE polykern_tools)
endfunction()

file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp)
polykern_tool(polykern_command main.cpp ${commands})
target_link_libraries(polykern_command PRIVATE CLI11::CLI11)

# The command finds the cases by one relative path, both installed and in the build tree.
file(RELATIVE_PATH cases ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/polykern/conformance)
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
cmake_path(ABSOLUTE_PATH cases BASE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} NORMALIZE OUTPUT_VARIABLE link)
cmake_path(GET link PARENT_PATH link_directory)
file(MAKE_DIRECTORY ${link_directory})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tests/conformance ${link} SYMBOLIC)
target_compile_definitions(polykern_command PRIVATE POLYKERN_CASES="${cases}" POLYKERN_RELEASE="${PROJECT_VERSION}")
set_target_properties(polykern_command PROPERTIES OUTPUT_NAME polykern INSTALL_RPATH "$ORIGIN/${libraries}")
install(TARGETS polykern_command COMPONENT tools)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/conformance DESTINATION ${CMAKE_INSTALL_DATADIR}/polykern
        COMPONENT tools FILES_MATCHING PATTERN "*.json")

polykern_tool(polykern-demo demo.cpp)
add_subdirectory(bench)
