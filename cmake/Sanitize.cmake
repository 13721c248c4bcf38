# Applies POLYKERN_SANITIZE to every target. The first finding ends a program.
if(NOT POLYKERN_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${POLYKERN_SANITIZE} -fno-sanitize-recover=all -O1 -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${POLYKERN_SANITIZE})
# A library gets the sanitizers' runtime from the program that loads it. This must follow its own "-z defs".
link_libraries($<BUILD_INTERFACE:-Wl,-z,undefs>)
