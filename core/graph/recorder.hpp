// Takes down the kernel calls that a thread makes, in place of running them.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "core/graph/graph.hpp"

namespace polykern::core {

/// It is its thread's current one for as long as it lives.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  /// Null if the thread is not recording.
  static Recorder* current();
  /// Throws `InvalidError` if it is, since a replay would not do this again.
  static void refuse(std::string_view action);

  /// Gives the placeholder for the pipeline's next argument.
  Argument add_argument(const Argument& argument);
  Results add_call(const std::shared_ptr<Dispatcher>& kernel, std::span<const Argument> arguments);
  /// An operation, a reshape or a clone. Its result is `like` this one but for the numbers.
  Tensor add_step(GraphStep::Kind kind, const Tensor& argument, const Tensor& like, Operation operation = {});
  std::vector<Tensor> add_loop(std::vector<Tensor> state, const std::function<Tensor(std::vector<Tensor>&)>& body);
  Graph finish(const std::vector<Tensor>& results) &&;

 private:
  Tensor add_placeholder(const Tensor& like);
  /// A value that is not yet known was captured.
  std::size_t number_of(const Argument& value);

  Graph graph_;
  std::multimap<const Storage*, std::size_t> tensors_;  ///< One storage may be seen in several shapes.
  std::map<std::uint64_t, std::size_t> placeholders_;
  bool loops_on_captured_ = false;  ///< A loop's state may be a captured tensor.
};

}  // namespace polykern::core
