// What is behind a `Kernel`: takes each call to its variant, and that to the best backend that will run it.
#pragma once

#include <polykern/kernel.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/kernel/definition.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/kernel/variants.hpp"

namespace polykern::core {

/// Safe to use from several threads.
class Dispatcher {
 public:
  Dispatcher(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const KernelSource> source, Settings settings);
  Dispatcher(std::shared_ptr<LogicalDevice> device, std::shared_ptr<const Setup> setup);

  [[nodiscard]] const std::shared_ptr<LogicalDevice>& device() const { return device_; }
  /// Empty for a kernel that an operation wrote, which goes by the operation's name.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Does work for this kernel, so that its log lines, its errors and its entries in a profile have the kernel's name.
  template <typename Work>
  auto named(const Work& work) const {
    try {
      return on_behalf_of(name_.empty() ? device_->subject(operation_name()) : Subject{name_, device_.get(), &history_},
                          work);
    } catch (const InvalidError& error) {
      rethrow_with(error, explained(error.what()));
    }
  }

  [[nodiscard]] std::shared_ptr<const Setup> setup() const;
  /// If the new settings are refused, nothing changes.
  void change(const std::function<void(Settings&)>& edit);
  /// The next call draws the random numbers of a first one.
  void restart_count() { calls_ = 0; }

  /// For within `named`. `setup` is one that this has had, and the call was made with its definition. If `only` is
  /// given, no other candidate is tried.
  Results run(const Setup& setup, Call& call, Candidate* only = nullptr);
  /// Makes the results those of this kernel's `Device`.
  [[nodiscard]] Results adopt(Results results) const;
  static std::shared_ptr<Variant> variant_for(const Setup& setup, const Call& call);
  /// For a caller that launches by itself: the device that the call would try first, and its program there. Both are
  /// null unless that device works in the host's memory, and takes the kernel.
  std::pair<std::shared_ptr<OpenDevice>, const DeviceProgram*> program_on_host(const Call& call, Variant& variant);
  /// What a call's result would be.
  static ir::Output result_of(const Setup& setup, const Call& call);
  /// With the random numbers of the latest call.
  [[nodiscard]] std::vector<Kernel::Sample> sample(std::span<const Argument> arguments,
                                                   std::span<const Kernel::Cell> cells) const;
  [[nodiscard]] std::string latest_backend() const;
  [[nodiscard]] std::vector<Fallback> latest_fallbacks() const;

 private:
  /// A message about an argument of a lambda goes on to say what the parameters are.
  [[nodiscard]] std::string explained(const std::string& message) const;
  Route route_of(const Call& call, Variant& variant) const;
  Results run_on_best(const Definition& definition, Call& call, Variant& variant);
  /// `reasons` has one for each place on the route before `ran`.
  void record(const Route& route, const Candidate* ran, std::span<const Reason> reasons);
  /// `host` is that of the route.
  [[nodiscard]] std::vector<Fallback> fallbacks_from(Candidate* host, std::span<const Reason> reasons) const;

  std::shared_ptr<LogicalDevice> device_;
  std::string name_;
  mutable LogHistory history_;
  std::atomic<std::uint64_t> calls_ = 0;
  mutable std::mutex mutex_;  ///< Guards what follows.
  std::shared_ptr<const Setup> setup_;
  const Candidate* latest_ = nullptr;
  Candidate* latest_host_ = nullptr;
  std::vector<Reason> latest_reasons_;
};

}  // namespace polykern::core
