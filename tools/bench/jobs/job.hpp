// A whole job, as jobs.py describes it.
#pragma once

#include <polykern/polykern.hpp>

#include <cstdint>
#include <map>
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

  std::string name{};
  std::int64_t n = 0;
  int calls_per_wait = 1;

 private:
  struct Step {
    std::string to{};
    std::optional<Kernel> kernel{};  ///< Without one, the step is the sum of its argument.
    std::vector<std::variant<std::string, int>> arguments{};
  };

  Device device_;
  std::vector<std::pair<std::string, Shape>> shapes_;
  std::map<std::string, Tensor> inputs_;
  std::vector<Step> steps_;
};

/// The greatest difference between two f32 tensors, relative to the second's greatest magnitude. It is NaN if either
/// holds one.
double difference(const Device& device, const Tensor& got, const Tensor& expected);

}  // namespace polykern::jobs
