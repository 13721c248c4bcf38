// Hands one tensor from backend to backend, as the command line names them. Each adds the cell's place to it.
#define Bool int  // NOLINT(readability-identifier-naming): as Xlib does.
#include <polykern/polykern.hpp>

#include <cstdio>
#include <vector>

namespace pk = polykern;

int main(int count, char** words) try {
  pk::Tensor sums = pk::Device().tensor(std::vector<int>{5, 5, 5});
  for (int index = 1; index < count; ++index) {
    const pk::Kernel add = pk::Device({.backend = words[index]}).kernel("(a) => a[this.thread.x] + this.thread.x");
    sums = add(sums);
    std::printf("ran on %s\n", add.backend().c_str());
  }
  const int calls = count - 1;
  return sums.to_vector<int>() == std::vector<int>{5, 5 + calls, 5 + (2 * calls)} ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
