// A plan as bytes. Only the build that wrote them reads them, so numbers go as they lie in memory.
#include <cstring>
#include <ranges>

#include "backends/glsl/compute_plan.hpp"
#include "backends/glsl/expressions.hpp"

namespace polykern::glsl {
namespace {

/// Writes to `bytes`, or reads from them.
class Archive {
 public:
  Archive() = default;
  explicit Archive(std::string_view saved) : rest_(saved), reading_(true) {}

  void operator()(auto&... fields) { (transfer(fields), ...); }

  std::string bytes;

 private:
  void transfer(Parameter& it) { (*this)(it.kind, it.index, it.part); }
  void transfer(ComputeShader& it) { (*this)(it.source, it.inputs, it.changed, it.parameters, it.pushed, it.may_fail); }
  void transfer(ComputeStep& it) {
    (*this)(it.shader, it.tile, it.invocations, it.whole_axes, it.fixed_grid, it.turns, it.outputs, it.added_scalars);
  }
  void transfer(ComputePlan& it) { (*this)(it.steps, it.inputs, it.scalars, it.groups, it.summary, it.workload); }
  void transfer(gpu::Workload& it) { (*this)(it.instructions, it.ranks, it.scalars); }

  template <typename Field>
  void transfer(Field& field) {
    if constexpr (std::is_trivially_copyable_v<Field>) {
      transfer_bytes(&field, sizeof field);
    } else {
      std::size_t size = field.size();
      transfer(size);
      require_left(size);
      field.resize(size);
      if constexpr (std::is_same_v<Field, std::string>) {
        transfer_bytes(field.data(), size);
      } else {
        for (auto& entry : field) transfer(entry);
      }
    }
  }

  void transfer_bytes(void* data, std::size_t size) {
    if (!reading_) {
      bytes.append(static_cast<const char*>(data), size);
      return;
    }
    require_left(size);
    std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  void require_left(std::size_t size) const {
    if (reading_ && size > rest_.size()) throw Unsupported("a saved program is cut short");
  }

  std::string_view rest_;
  bool reading_ = false;
};

}  // namespace

std::string save(const ComputePlan& plan, std::vector<std::string> extras) {
  ComputePlan copy = plan;
  Archive archive;
  archive(copy, extras);
  return std::move(archive.bytes);
}

ComputePlan restore(std::string_view saved, std::vector<std::string>& extras) {
  ComputePlan plan;
  Archive archive(saved);
  archive(plan, extras);
  return plan;
}

}  // namespace polykern::glsl
