// What numpy_test.py calls.
#include <dlpack/dlpack.h>
#include <polykern/dlpack.hpp>
#include <polykern/operations/views.hpp>

namespace pk = polykern;

/// Takes over a tensor, and writes 7 to its first row. It gives back either that tensor, or its transpose.
extern "C" [[gnu::visibility("default")]] DLManagedTensor* mark(DLManagedTensor* given, bool transposes) {
  const pk::Tensor tensor = pk::Device({.backend = "cpu"}).from_dlpack(given);
  pk::assign(tensor, {{.stop = 1}}, 7);
  return pk::to_dlpack(transposes ? pk::transpose(tensor) : tensor);
}
