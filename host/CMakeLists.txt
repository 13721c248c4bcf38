# What the library and the plugins both need of the process that they are in.
add_library(polykern_host STATIC bulk_memory.cpp exit_watch.cpp float_mode.cpp resources.cpp)
polykern_target(polykern_host)
# Only what wraps __cxa_atexit may link this file.
set_source_files_properties(exit_watch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
