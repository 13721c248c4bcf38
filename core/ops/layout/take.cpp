// Elements at places that another tensor gives.
#include <polykern/operations/joining.hpp>
#include <polykern/operations/views.hpp>

#include <vector>

#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

struct TakeAlong {
  std::int32_t axis;

  void operator()(KernelWriter& writer) const {
    Terms indices = writer.indices(writer.rank(0) - 1 + writer.rank(1));
    const auto first = indices.begin() + axis;
    const auto end = first + static_cast<std::ptrdiff_t>(writer.rank(1));
    const Term given = writer.read(1, {first, end}, true);
    const Term length = writer.length(0, static_cast<std::size_t>(axis)).to(given.type());
    const Term place = select(given < 0, given + length, given);
    writer.require((place >= 0) & (place < length));
    indices.insert(indices.erase(first, end), place.to(Type::i32));
    writer.emit(writer.element(0), writer.read(0, indices));
  }
};

}  // namespace
}  // namespace core::ops

Tensor take(const Tensor& tensor, const Tensor& indices, std::optional<int> axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  if (is_real(indices.dtype()) || indices.dtype() == DType::boolean)
    refuse("take", "the indices must be integers, not {}", to_string(indices.dtype()));
  const Tensor source = axis ? tensor : reshape(tensor, {tensor.shape().count()});
  const auto index = static_cast<std::int32_t>(axis_of("take", source.shape(), axis.value_or(0)));
  std::vector<std::int64_t> sizes(source.shape().begin(), source.shape().end());
  sizes.insert(sizes.erase(sizes.begin() + index), indices.shape().begin(), indices.shape().end());
  if (sizes.size() > Shape::kMaxRank) {
    refuse("take", "the shapes {} and {} would give more than {} axes", to_string(tensor.shape()),
           to_string(indices.shape()), Shape::kMaxRank);
  }
  const RoutineCall call{
      .cells = Shape(sizes), .arguments = {source, indices}, .problem = "take: an index is out of range"};
  return RoutineRunner(call.arguments).moving(TakeAlong{index}, call);
}

}  // namespace polykern
