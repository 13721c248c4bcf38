#include "core/device/split_program.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ir/lower/wide/split_integers.hpp"
#include "ir/verify.hpp"

namespace polykern::core {
namespace {

class SplitProgram final : public DeviceProgram {
 public:
  SplitProgram(const ir::Kernel& kernel, std::unique_ptr<DeviceProgram> of_words)
      : kernel_(kernel), of_words_(std::move(of_words)) {
    may_fail = of_words_->may_fail;
  }

  [[nodiscard]] polykern_ticket launch(const polykern_launch& given) const override {
    std::vector<polykern_input> inputs(given.inputs, given.inputs + kernel_.inputs.size());
    std::vector<std::array<std::int64_t, ir::kMaxInputRank>> shapes(inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const ir::Input& declared = kernel_.inputs[index];
      if (size_of(declared.element) != 8) continue;
      *std::copy_n(inputs[index].shape, declared.shape.size(), shapes[index].begin()) = 2;
      inputs[index].shape = shapes[index].data();
    }
    const std::vector<std::uint64_t> scalars = ir::split_scalars(kernel_, given.scalars);
    polykern_launch split = given;
    split.inputs = inputs.data();
    split.scalars = scalars.data();
    return of_words_->launch(split);
  }

 private:
  const ir::Kernel& kernel_;
  std::unique_ptr<DeviceProgram> of_words_;
};

}  // namespace

std::unique_ptr<DeviceProgram> split_program(const ir::Kernel& kernel, std::unique_ptr<DeviceProgram> of_words) {
  return std::make_unique<SplitProgram>(kernel, std::move(of_words));
}

}  // namespace polykern::core
