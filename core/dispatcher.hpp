// What is behind a `Kernel`: takes each call to its variant, and that to the best backend that will run it.
#pragma once

#include <polykern/kernel.hpp>

#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "core/candidates.hpp"
#include "core/definition.hpp"
#include "core/variants.hpp"

namespace polykern::core {

/// Safe to use from several threads.
class Dispatcher {
 public:
  Dispatcher(std::shared_ptr<Candidates> candidates, std::string_view source, const Settings& settings);

  [[nodiscard]] const Definition& definition() const { return definition_; }
  Results run(std::span<const Argument> arguments);
  std::vector<Sample> sample(std::span<const Argument> arguments, std::span<const Cell> cells);
  [[nodiscard]] std::string latest_backend() const;
  [[nodiscard]] std::vector<Fallback> latest_fallbacks() const;

 private:
  /// Gives errors from the IR their public types.
  template <typename Work>
  auto translating(Work work) const;
  Results run_on_best(Call& call, Variant& variant);
  /// Gives the results, or else sets `refusal`.
  std::optional<Results> attempt(Candidate& candidate, Call& call, Variant& variant, Refusal& refusal) const;
  /// `refusals` has one for each rank before `ran`.
  void record(const Candidate* ran, std::span<const Refusal> refusals);
  [[nodiscard]] std::vector<Fallback> fallbacks_from(std::span<const Refusal> refusals) const;

  std::shared_ptr<Candidates> candidates_;
  Definition definition_;
  Variants variants_{definition_};
  mutable std::mutex mutex_;  ///< Guards what follows.
  const Candidate* latest_ = nullptr;
  std::vector<Refusal> latest_refusals_;
};

}  // namespace polykern::core
