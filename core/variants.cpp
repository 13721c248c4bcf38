#include "core/variants.hpp"

#include <algorithm>
#include <chrono>

#include "core/buckets.hpp"
#include "core/log.hpp"
#include "ir/print.hpp"

namespace polykern::core {

namespace {

/// Puts `widen` of the size in place of the bounds of each axis that the settings declare dynamic.
std::vector<ir::Bounds> with_dynamic_axes(const Settings& settings, const Call& call, std::vector<ir::Bounds> bounds,
                                          ir::Bounds (*widen)(std::int64_t)) {
  const auto widen_axes = [&](std::size_t first, std::size_t count) {
    for (std::size_t axis = first; axis < first + count; ++axis) bounds[axis] = widen(call.sizes[axis]);
  };
  if (settings.dynamic_output) widen_axes(0, call.cells.rank());
  if (!settings.dynamic_arguments) return bounds;
  std::size_t first = Call::kGridAxes;
  for (const Kind& kind : call.kinds) {
    widen_axes(first, kind.image ? kind.rank - 1 : kind.rank);  // A pixel always has four components.
    first += kind.rank;
  }
  return bounds;
}

}  // namespace

ir::Signature signature_of(const Definition& definition, const Call& call, std::span<const ir::Bounds> bounds) {
  ir::Signature signature = definition.common(call.doubles).signature;
  std::ranges::copy(bounds.first(Call::kGridAxes), signature.grid.begin());
  bounds = bounds.subspan(Call::kGridAxes);
  for (const Kind& kind : call.kinds) {
    if (kind.scalar.type != ir::Type::none) {
      signature.arguments.emplace_back(kind.scalar);
      continue;
    }
    const auto shape = bounds.first(kind.rank);
    const ir::Input input{static_cast<ir::Element>(kind.dtype), {shape.begin(), shape.end()}};
    signature.arguments.emplace_back(ir::TensorType{input, kind.image});
    bounds = bounds.subspan(kind.rank);
  }
  return signature;
}

std::vector<ir::Bounds> exact_bounds(const Call& call) {
  std::vector<ir::Bounds> exact(call.sizes.size());
  std::ranges::transform(call.sizes, exact.begin(), ir::Bounds::exactly);
  return exact;
}

ir::Signature widest_signature(const Definition& definition, const Call& call) {
  const auto any_size = [](std::int64_t) { return ir::Bounds{0, ir::kMaxAxis}; };
  ir::Signature signature =
      signature_of(definition, call, with_dynamic_axes(definition.settings, call, exact_bounds(call), any_size));
  for (ir::Bounds& axis : signature.grid) axis.low = std::max<std::int64_t>(axis.low, 1);
  for (ir::ArgumentType& argument : signature.arguments) {
    auto* scalar = std::get_if<ir::Scalar>(&argument);
    if (scalar == nullptr || !ir::is_integer(scalar->type)) continue;
    scalar->bounds = scalar->type == ir::Type::i64 ? ir::Bounds{-kMaxWhole, kMaxWhole} : ir::bounds_of(scalar->type);
  }
  return signature;
}

Variant::Variant(const Definition& definition, const Call& call, std::vector<ir::Bounds> bounds)
    : kinds_(call.kinds.begin(), call.kinds.end()), bounds_(std::move(bounds)) {
  for (ir::Kernel& form : definition.source->forms(signature_of(definition, call, bounds_)))
    forms_.emplace_back(std::move(form));
  if (logs(Level::debug)) write_log("IR, as written:\n" + ir::print(kernel()));
}

bool Variant::has_kinds_of(const Call& call) const { return std::ranges::equal(kinds_, call.kinds); }

bool Variant::serves(const Call& call) const {
  // Wider bounds than a size's own bucket would run it too, but might hold its whole numbers in another form.
  const auto holds = [](const ir::Bounds& bounds, std::int64_t size) {
    return bounds.fixed() ? bounds.low == size : bounds == bucket_of(size).bounds;
  };
  return std::ranges::equal(bounds_, call.sizes, holds) && has_kinds_of(call);
}

const Variant::Compiled& Variant::compiled_on(Backend& backend) {
  const std::scoped_lock lock(mutex_);
  Compiled& compiled = compiled_[&backend];
  for (auto form = forms_.begin(); !compiled.program && !compiled.refusal; ++form) {
    try {
      const auto start = std::chrono::steady_clock::now();
      compiled.program = backend.compile(*form);
      const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
      log_info("compiled a variant on {} in {:.1f} ms", backend.name(), elapsed.count());
    } catch (const BackendError& error) {
      if (error.status != POLYKERN_UNSUPPORTED) throw;
      if (form + 1 == forms_.end()) compiled.refusal = std::make_shared<const std::string>(error.what());
      log_info("{} declined a variant: {}", backend.name(), error.what());
    }
  }
  return compiled;
}

std::shared_ptr<Variant> Variants::for_call(const Definition& definition, const Call& call) {
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Variant>& variant : variants_) {
    if (variant->serves(call)) return variant;
  }
  std::shared_ptr<Variant> made = make(definition, call);
  if (variants_.size() == kCapacity) variants_.erase(variants_.begin());
  return variants_.emplace_back(std::move(made));
}

std::vector<ir::Bounds> Variants::with_varying_axes(const Call& call, std::vector<ir::Bounds> bounds) const {
  std::vector<const Variant*> siblings;
  for (const std::shared_ptr<Variant>& variant : variants_) {
    if (variant->has_kinds_of(call)) siblings.push_back(variant.get());
  }
  if (siblings.size() < kExactShapes) return bounds;
  for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
    const auto differs = [&](const Variant* sibling) { return sibling->bounds()[axis] != bounds[axis]; };
    if (std::ranges::any_of(siblings, differs)) bounds[axis] = bucket_of(call.sizes[axis]).bounds;
  }
  return bounds;
}

std::shared_ptr<Variant> Variants::make(const Definition& definition, const Call& call) const {
  const std::vector<ir::Bounds> exact = exact_bounds(call);
  const auto bucket = [](std::int64_t size) { return bucket_of(size).bounds; };
  const std::vector<ir::Bounds> varying = with_varying_axes(call, exact);
  // A kernel may need a size when it is compiled, as `new Array(a.length)` does, so narrower bounds are tried in turn.
  std::vector<std::vector<ir::Bounds>> choices{with_dynamic_axes(definition.settings, call, varying, bucket), varying,
                                               exact};
  choices.erase(std::ranges::unique(choices).begin(), choices.end());
  for (auto choice = choices.begin();; ++choice) {
    try {
      return std::make_shared<Variant>(definition, call, *choice);
    } catch (const InvalidError& error) {
      if (*choice == exact) throw;
      log_info("one variant cannot serve all sizes: {}", error.what());
    }
  }
}

}  // namespace polykern::core
