// The library's objects that JavaScript holds, each under a number.
#pragma once

#include <polykern/device.hpp>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>

#include "bindings/node/native/held_tensor.hpp"
#include "bindings/node/native/kernels.hpp"
#include "bindings/node/native/node.hpp"
#include "bindings/node/native/runnable.hpp"
#include "bindings/node/native/small_calls.hpp"

namespace polykern::node {

struct HeldKernel {
  ConfiguredKernel kernel;
  SmallCalls small_calls{};
};

/// A slot belongs to a JavaScript object, and is emptied once the garbage collector has taken that.
///
/// Finalizers would run only when the program returns to its event loop, which a loop of kernel calls never does. So
/// the slots hold weak references, and look through them whenever their memory has grown.
class Slots {
 public:
  using Content = std::variant<std::monostate, HeldTensor, Device, HeldKernel, Runnable>;

  explicit Slots(Napi::Env env) : env_(env) {}

  /// Gives the number of a new, empty slot.
  std::uint32_t add(const Napi::Object& owner);
  template <typename T>
  void put(std::uint32_t slot, T&& content) {
    slots_.at(slot).content = std::forward<T>(content);
    account_for(slots_[slot]);
  }
  /// Reuses the memory of the tensor that the slot held before.
  void put_copy(std::uint32_t slot, const PreparedCall::Array& array);
  /// Empties the slots whose owners are gone, and makes their numbers available.
  void sweep();

  [[nodiscard]] Content& at(std::uint32_t slot) { return slots_.at(slot).content; }

  template <typename T>
  [[nodiscard]] T& get(std::uint32_t slot) {
    if (T* content = std::get_if<T>(&at(slot))) return *content;
    throw std::invalid_argument("an object was used after it had been deleted");
  }

 private:
  struct Slot {  // NOLINT(bugprone-exception-escape): Node-API's wrapper checks that a reference was deleted.
    Napi::ObjectReference owner{};
    Content content{};
    std::int64_t bytes = 0;
  };

  void account_for(Slot& slot);
  void report();

  Napi::Env env_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> unused_;
  std::int64_t bytes_ = 0;
  /// What the garbage collector was last told.
  std::int64_t reported_ = 0;
  /// The sum of all increases since the last sweep.
  std::int64_t growth_ = 0;
};

}  // namespace polykern::node
