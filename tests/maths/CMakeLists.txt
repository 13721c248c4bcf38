polykern_test_program(maths_sweep arguments.cpp functions.cpp sweep.cpp)
target_link_libraries(maths_sweep PRIVATE polykern_tools)

# polykern_sweep(backend precision options...) adds the test maths_<backend>_<precision>.
function(polykern_sweep backend precision)
  set(name maths_${backend}_${precision})
  polykern_add_test(${name} maths_sweep ${backend} ${precision} 10000 ${ARGN})
  polykern_hurry_llvmpipe(${name})
endfunction()

polykern_sweep(cpu f32)
polykern_sweep(cpu f32-precision)
polykern_sweep(cpu f64)
polykern_sweep(vulkan f32)
polykern_sweep(vulkan f64)
polykern_sweep(gl f32 version=30)
polykern_sweep(gles2 f32)
