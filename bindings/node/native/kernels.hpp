// Kernels, from the objects in which JavaScript describes them.
#pragma once

#include <polykern/device.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bindings/node/native/node.hpp"

namespace polykern::node {

/// The settings that can change while a kernel keeps its compiled code.
struct Configuration {
  Output output{};
  std::map<std::string, Argument> constants{};
};

/// A kernel with one configuration. It is immutable, so a call that runs later sees the settings that it was made with.
class ConfiguredKernel {
 public:
  /// `description` is what lib/description.js gives.
  ConfiguredKernel(const Device& device, const Napi::Object& description, Configuration configuration);

  /// Shares its compiled code with this one.
  [[nodiscard]] ConfiguredKernel with(Configuration configuration) const;

  /// Calls `work` with the library's kernel, which has this configuration until that returns.
  template <typename Work>
  auto use(Work work) const {  // NOLINT(modernize-use-nodiscard): `work` may give nothing.
    const std::scoped_lock lock(shared_->mutex);
    if (shared_->applied != configuration_) apply();
    return work(std::as_const(shared_->kernel));
  }

  /// Gives the result, and then the outputs of a kernel map.
  std::vector<Tensor> operator()(std::span<const Argument> arguments) const;

  /// For what does not depend on the configuration. It does not wait for a call.
  [[nodiscard]] const Kernel& kernel() const { return shared_->kernel; }

 private:
  struct Shared {
    Kernel kernel;
    std::vector<std::string> map_names;
    std::shared_ptr<const Configuration> applied;
    std::mutex mutex{};
  };

  void apply() const;

  std::shared_ptr<const Configuration> configuration_;
  std::shared_ptr<Shared> shared_;
};

/// The sizes start with x.
Output output_from(const Napi::Value& sizes);

}  // namespace polykern::node
