#include "core/kernel/changed_inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/access.hpp"

namespace polykern::core {
namespace {

/// The name of the parameter whose argument is this input.
const std::string& parameter_for(const Definition& definition, const Call& call, std::size_t input) {
  std::size_t index = 0;
  while (!call.kinds[index].is_tensor() || input-- > 0) ++index;
  return definition.source->parameters[index].name;
}

}  // namespace

ChangedInputs::ChangedInputs(const Definition& definition, const Call& call, const DeviceProgram& program,
                             const std::shared_ptr<OpenDevice>& device, BoundInputs& inputs) {
  // All threads lock in the order of the addresses, so none can wait for another that waits for it.
  std::map<Storage*, std::uint32_t> storages;
  bool may_spoil = program.may_fail;
  for (const std::uint32_t input : program.changed_inputs) {
    Storage& storage = detail::Access::storage(*call.inputs[input]);
    if (storage.copies_a_range) {
      throw InvalidError(fmt::format(
          "argument '{}' is writable, and a range is copied, so nothing would show the change; pass a Tensor",
          parameter_for(definition, call, input)));
    }
    for (const auto& [other, its_input] : storages) {
      if (!storage.aliases(*other)) continue;
      throw InvalidError(
          fmt::format("arguments '{}' and '{}' are both writable, and are one tensor or share memory; pass it once",
                      parameter_for(definition, call, its_input), parameter_for(definition, call, input)));
    }
    storages.emplace(&storage, input);
    // Borrowed memory has no old version for another argument to go on showing.
    may_spoil = may_spoil || (storage.borrowed() && call.uses_of(storage) > 1);
  }
  changes_.reserve(storages.size());
  for (const auto& [storage, input] : storages) {
    inputs.set(input, changes_.emplace_back(*storage, device, may_spoil).block().buffer);
  }
}

bool ChangedInputs::addressable() const {
  return std::ranges::any_of(changes_, [](const Storage::Change& change) { return change.block().address != nullptr; });
}

void ChangedInputs::commit(Timestamp timestamp) {
  for (Storage::Change& change : changes_) change.commit(timestamp);
}

void ChangedInputs::abandon(const std::string& reason) {
  for (Storage::Change& change : changes_) change.abandon(reason);
}

}  // namespace polykern::core
