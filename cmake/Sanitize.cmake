# Applies POLYKERN_SANITIZE to every target. The first finding ends a program.
if(NOT POLYKERN_SANITIZE)
  return()
endif()

# UBSan's checks compile a fifth sooner as traps. With ASAN_OPTIONS=handle_sigill=1, ASan then prints the stack, which
# names the check.
add_compile_options(-fsanitize=${POLYKERN_SANITIZE} -fno-sanitize-recover=all -fsanitize-trap=undefined -O1
                    -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${POLYKERN_SANITIZE})
# A library gets the sanitizers' runtime from the program that loads it. This must follow its own "-z defs".
link_libraries($<BUILD_INTERFACE:-Wl,-z,undefs>)

# Unless they are fuzzed, these targets run so briefly that optimising them takes longer than it saves. The precompiled
# header serves them too, though Clang would refuse it for having been optimised.
if(NOT POLYKERN_SANITIZE MATCHES fuzzer)
  foreach(name command cpu cross egl gl gles2 glsl gpu io texels tools vulkan)
    set(is_named $<STREQUAL:$<TARGET_PROPERTY:NAME>,polykern_${name}>)
    add_compile_options("$<${is_named}:SHELL:-O0 -Xclang -fno-validate-pch>")
  endforeach()
endif()
