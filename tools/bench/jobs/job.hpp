// A whole job, as jobs.py describes it.
#pragma once

#include <polykern/polykern.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace polykern::jobs {

class Job {
 public:
  /// Reads one line of jobs.py's output. Nothing is compiled or allocated yet.
  Job(const Device& device, const std::string& json);

  /// Makes the inputs on the device, uniform in [0, 1).
  void make_inputs();
  /// Makes the job's calls one by one, and gives the last one's result.
  Tensor operator()() const;

  [[nodiscard]] const Tensor& input(const std::string& called) const;
  /// Of the first step that makes this value.
  [[nodiscard]] const Kernel& kernel(const std::string& to) const;

  std::string name{};
  std::int64_t n = 0;
  int calls_per_wait = 1;
  int iterations = 1;
  std::vector<std::string> expressions{};  ///< The names of those that do the same work.

 private:
  struct Step {
    std::string to{};
    std::optional<std::size_t> kernel{};  ///< Without one, the step is the sum of its argument.
    std::vector<std::variant<std::string, int>> arguments{};
  };

  Device device_;
  std::vector<std::pair<std::string, Shape>> shapes_;
  std::vector<Step> steps_;
  // A pipeline that took a handle from the heap would be recorded again at every call.
  std::array<Tensor, 8> inputs_;
  std::array<std::optional<Kernel>, 32> kernels_;
};

/// The greatest difference between two f32 tensors, relative to the second's greatest magnitude. It is NaN if either
/// holds one.
double difference(const Device& device, const Tensor& got, const Tensor& expected);

}  // namespace polykern::jobs
