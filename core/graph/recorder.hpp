// Takes down the kernel calls that a thread makes, in place of running them.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>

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
  /// For within the kernel's `named`.
  Results add_call(const std::shared_ptr<Dispatcher>& kernel, std::span<const Argument> arguments,
                   const Shape* output = nullptr);
  /// Its result is `like` this one but for the numbers. Without an operation, it is a clone.
  Tensor add_operation(const Tensor& argument, const Tensor& like, Operation operation = {});
  /// `make` gives a view with this layout, which is `like` this one.
  Tensor add_view(const Tensor& argument, const Tensor& like, const Layout& layout,
                  std::function<Tensor(const Tensor&)> make);
  void add_write(std::span<const Argument> arguments, Write write);
  std::vector<Tensor> add_loop(std::vector<Tensor> state, const std::function<Tensor(std::vector<Tensor>&)>& body);
  Graph finish(const std::vector<Tensor>& results) &&;

 private:
  Tensor add_placeholder(const Tensor& like);
  /// A placeholder in another shape gets a step that reshapes it. Any other value that is not yet known was captured.
  std::size_t number_of(const Tensor& tensor);
  std::size_t number_of(const Argument& value);
  GraphStep& add_step(GraphStep::Kind kind, std::size_t argument, std::size_t result);

  Graph graph_;
  std::unordered_map<const Storage*, std::size_t> stands_for_;  ///< The value of each placeholder.
  std::unordered_multimap<const Storage*, std::size_t> views_;  ///< Reshapes of those, and what was captured.
  std::map<std::uint64_t, std::size_t> placeholders_;
  bool loops_on_captured_ = false;  ///< A loop's state may be a captured tensor.
};

}  // namespace polykern::core
