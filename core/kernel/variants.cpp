#include "core/kernel/variants.hpp"

#include <algorithm>
#include <bit>

#include "core/element.hpp"
#include "core/kernel/buckets.hpp"
#include "core/process/log.hpp"
#include "ir/atomics.hpp"
#include "ir/bytes.hpp"
#include "ir/features.hpp"
#include "ir/print.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::core {
namespace {

constexpr std::int64_t kLeastLimit = 16;

/// Puts `widen` of the size in place of the bounds of each axis that the settings declare dynamic.
std::vector<ir::Bounds> with_dynamic_axes(const Settings& settings, const Call& call, std::vector<ir::Bounds> bounds,
                                          ir::Bounds (*widen)(std::int64_t)) {
  const auto widen_axes = [&](std::size_t first, std::size_t count) {
    for (std::size_t axis = first; axis < first + count; ++axis) bounds[axis] = widen(call.sizes[axis]);
  };
  if (settings.dynamic_output) {
    const std::size_t folded = folded_sizes(call.cells).size();
    widen_axes(0, call.cells.rank() - folded);
    widen_axes(bounds.size() - folded, folded);
  }
  if (!settings.dynamic_arguments) return bounds;
  std::size_t first = Call::kGridAxes;
  for (const ArgumentKind& kind : call.kinds) {
    // A pixel always has four components.
    for (std::size_t axis = 0; axis < (kind.image ? kind.rank - 1 : kind.rank); ++axis) {
      if (!kind.fixed_axes[axis]) widen_axes(first + axis, 1);
    }
    first += kind.rank;
  }
  return bounds;
}

/// The type of a result must not depend on the calls before it. So a variant may serve many sizes unasked only if its
/// outputs are no wider than the least of those sizes need.
bool keeps_its_types(const Variant& variant, const Definition& definition, const Call& call) {
  const std::vector<ir::Output>& outputs = variant.kernel().outputs;
  if (!definition.softens(call.doubles) ||
      std::ranges::all_of(outputs, [](const ir::Output& output) { return output.element == ir::Element::f32; }))
    return true;
  std::vector<ir::Bounds> least = variant.bounds();
  for (ir::Bounds& axis : least) axis.high = axis.low;
  const auto bucket = [](std::int64_t size) { return bucket_of(size).bounds; };
  least = with_dynamic_axes(definition.settings, call, std::move(least), bucket);
  return least == variant.bounds() ||
         definition.source->forms(signature_of(definition, call, least)).back().outputs == outputs;
}

/// A call's sizes, and then the size of each scalar, which counts as 0 unless it is whole.
std::vector<std::int64_t> magnitudes_of(const Call& call) {
  std::vector<std::int64_t> all(call.sizes.begin(), call.sizes.end());
  for (auto bits = call.scalars.begin(); const ArgumentKind& kind : call.kinds) {
    if (kind.is_tensor()) continue;
    const ir::Constant scalar{kind.scalar.type, *bits++};
    all.push_back(is_integer(scalar.type) ? std::abs(scalar.integer()) : 0);
  }
  return all;
}

/// The next power of two, so that numbers which creep up make few variants.
std::int64_t limit_for(std::int64_t magnitude) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(std::max(magnitude, kLeastLimit))));
}

ir::Bounds within(ir::Bounds bounds, std::int64_t limit) {
  return {std::max(bounds.low, -limit), std::min(bounds.high, limit)};
}

/// With coarse buckets, an index such as `(z * n + y) * n + x` may pass 32 bits, and its check costs a kernel its
/// schedule. Whole numbers are exact either way, so a variant for numbers like this call's gives the same results.
std::shared_ptr<Variant> tightened(std::shared_ptr<Variant> coarse, const Definition& definition, const Call& call) {
  const ir::Features needs = ir::features_of(coarse->kernel());
  if (!definition.source->follows_arguments || !needs.i64 || needs.f64) return coarse;
  const bool varies =
      !std::ranges::all_of(coarse->bounds(), &ir::Bounds::fixed) ||
      std::ranges::any_of(call.kinds, [](const ArgumentKind& kind) { return is_integer(kind.scalar.type); });
  if (!varies) return coarse;
  auto tight = std::make_shared<Variant>(definition, call, coarse->bounds(), true);
  return !ir::features_of(tight->kernel()).i64 && tight->kernel().outputs == coarse->kernel().outputs ? tight : coarse;
}

}  // namespace

ir::Signature signature_of(const Definition& definition, const Call& call, std::span<const ir::Bounds> bounds) {
  ir::Signature signature = definition.common(call.doubles).signature;
  if (!signature.result) signature.result = call.result;
  std::ranges::copy(bounds.first(Call::kGridAxes), signature.grid.begin());
  bounds = bounds.subspan(Call::kGridAxes);
  for (const ArgumentKind& kind : call.kinds) {
    if (!kind.is_tensor()) {
      signature.arguments.emplace_back(kind.scalar);
      continue;
    }
    const auto shape = bounds.first(kind.rank);
    const ir::Input input{element_of(kind.dtype), {shape.begin(), shape.end()}};
    signature.arguments.emplace_back(ir::TensorType{input, kind.image});
    bounds = bounds.subspan(kind.rank);
  }
  signature.folded.assign(bounds.end() - std::ssize(folded_sizes(call.cells)), bounds.end());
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
  for (std::size_t index = 0; index < signature.arguments.size(); ++index) {
    auto* scalar = std::get_if<ir::Scalar>(&signature.arguments[index]);
    if (scalar == nullptr || !ir::is_integer(scalar->type)) continue;
    const bool limited = scalar->type == ir::Type::i64 && !definition.source->parameters[index].takes_64_bits;
    scalar->bounds = limited ? ir::Bounds{-kMaxWhole, kMaxWhole} : ir::bounds_of(scalar->type);
  }
  return signature;
}

Variant::Variant(const Definition& definition, const Call& call, std::vector<ir::Bounds> bounds, bool tight)
    : kinds_(call.kinds.begin(), call.kinds.end()),
      doubles_(call.doubles),
      result_(call.result),
      bounds_(std::move(bounds)) {
  if (tight) std::ranges::transform(magnitudes_of(call), std::back_inserter(limits_), limit_for);
  std::vector<ir::Bounds> sizes = bounds_;
  auto limit = limits_.begin();
  if (tight) std::ranges::for_each(sizes, [&](ir::Bounds& size) { size = within(size, *limit++); });
  ir::Signature signature = signature_of(definition, call, sizes);
  for (ir::ArgumentType& argument : signature.arguments) {
    if (auto* scalar = std::get_if<ir::Scalar>(&argument); scalar != nullptr && tight)
      scalar->bounds = within(scalar->bounds, *limit++);
  }
  const std::vector<ir::Kernel> forms = definition.source->forms(signature);
  std::span<const ir::Bounds> view_sizes = std::span(sizes).subspan(Call::kGridAxes);
  for (const ArgumentKind& kind : call.kinds) view_sizes = view_sizes.subspan(kind.rank);
  views_ = {call.views, view_sizes, forms.back()};
  for (const ir::Kernel& dense : forms) {
    const ir::Kernel form = views_.applied_to(dense, call.scalars.size());
    forms_.emplace_back(form, definition.softens(doubles_));
    if (!scalars_.has(ScalarRole::random_key))
      scalars_ = {form, call.scalars.size() + views_.scalars(), definition.live_values.size()};
  }
  if (auto printing = definition.settings.debug ? definition.source->printing_form(signature) : std::nullopt) {
    printing->kernel = views_.applied_to(printing->kernel, call.scalars.size());
    printer = std::make_unique<Printer>(std::move(*printing), definition.softens(doubles_));
  }
  changed_inputs_ = ir::changed_inputs(kernel());
  if (logs(LogLevel::debug)) write_log("IR, as written:\n" + ir::print(kernel()));
}

bool Variant::has_kinds_of(const Call& call) const {
  return bounds_.size() == call.sizes.size() && doubles_ == call.doubles && result_ == call.result &&
         std::ranges::equal(kinds_, call.kinds) && views_.match(call.views);
}

bool Variant::serves(const Call& call) const {
  // Wider bounds than a size's own bucket would run it too, but might hold its whole numbers in another form.
  const auto holds = [](const ir::Bounds& bounds, std::int64_t size) {
    return bounds.fixed() ? bounds.low == size : bounds == bucket_of(size).bounds;
  };
  return std::ranges::equal(bounds_, call.sizes, holds) && has_kinds_of(call) &&
         (!is_tight() || std::ranges::equal(magnitudes_of(call), limits_, std::less_equal{}));
}

const ir::Workload& Variant::workload() {
  if (!has_workload_) {
    const std::scoped_lock lock(deriving_);
    const bool has_loop = ir::has_loops(kernel().body);
    if (!workload_) workload_.emplace(has_loop ? ir::from_plugin_bytes(forms_.back().simplified()) : kernel());
    has_workload_ = true;
  }
  return *workload_;  // NOLINT(bugprone-unchecked-optional-access)
}

Demand Variant::demand_of(const Call& call) {
  const auto length = [&call](std::uint32_t input, std::uint32_t axis) { return call.bound_shape(input)[axis]; };
  const ir::Workload::Estimate cell =
      workload().of_a_cell({{call.sizes[0], call.sizes[1], call.sizes[2]}, length, call.scalars});
  const auto cells = static_cast<double>(call.cells.count());
  Demand demand{.operations = cells * cell.operations,
                .width = cells,
                .launches = 1,
                .is_guess = cell.is_guess,
                .has_open_loop = cell.is_guess,
                .needs_gpu = !kernel().native_source.empty()};
  for (const Tensor* input : call.inputs) {
    // No more of it is read than there are operations, and a loop over it may be shared out too.
    const double elements = std::min(static_cast<double>(input->shape().count()), demand.operations);
    demand.bytes += elements * static_cast<double>(size_of(input->dtype()));
    demand.width = std::max(demand.width, elements);
  }
  for (const ir::Output& output : kernel().outputs)
    demand.bytes += cells * static_cast<double>(output.components() * size_of(output.element));
  return demand;
}

const Compiled& Variant::compiled_on(OpenDevice& device) {
  return compilations_.on(device, forms_.size(), [&](std::size_t form) {
    const std::scoped_lock lock(deriving_);
    return device.compile(forms_[form]);
  });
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
      auto variant = std::make_shared<Variant>(definition, call, *choice);
      if (*choice == exact || keeps_its_types(*variant, definition, call)) return tightened(variant, definition, call);
      log_info("one variant cannot serve all sizes: the result's type depends on them");
    } catch (const InvalidError& error) {
      if (*choice == exact) throw;
      log_info("one variant cannot serve all sizes: {}", error.what());
    }
  }
}

}  // namespace polykern::core
