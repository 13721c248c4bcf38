// The kernels of a program's stages. A long program has few different ones, so each is analysed and changed once.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/analysis/footprints.hpp"
#include "ir/features.hpp"
#include "ir/program/program.hpp"

namespace polykern::ir {

using SharedKernel = std::shared_ptr<const Kernel>;

struct KernelFacts {
  std::vector<Footprint> footprints{};
  Features features{};
  double length = 0;  ///< The instructions that compute or read something.
  bool loops = false;
  bool transcendental = false;
};

inline double most_cells(const Kernel& kernel) {
  double cells = 1;
  for (const Bounds axis : kernel.grid) cells *= static_cast<double>(axis.high);
  return cells;
}

/// It keeps every kernel that it has given, so their addresses tell them apart.
class KernelTable {
 public:
  /// Equal kernels become one.
  SharedKernel add(Kernel kernel);
  /// What `make` gives, which is called only the first time for one kernel, purpose and list of numbers.
  SharedKernel derive(const SharedKernel& from, std::string_view purpose, std::vector<std::int64_t> numbers,
                      const std::function<Kernel()>& make);
  /// `ir::compose`, for a program whose kernels are the table's.
  const Stage& compose(const Program& program);
  const KernelFacts& facts(const Stage& stage);

  [[nodiscard]] std::size_t size() const { return kernels_.size(); }

 private:
  std::map<std::string, SharedKernel> kernels_;  ///< By their bytes.
  std::map<std::tuple<SharedKernel, std::string_view, std::vector<std::int64_t>>, SharedKernel> derived_;
  std::map<std::string, Stage> composed_;
  std::map<SharedKernel, KernelFacts> facts_;
};

}  // namespace polykern::ir
