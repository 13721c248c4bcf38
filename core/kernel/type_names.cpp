#include "core/kernel/type_names.hpp"

#include <polykern/error.hpp>
#include <polykern/shape.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "ir/frontend/pixels.hpp"

namespace polykern::core {
namespace {

using ir::Element;
using CellShape = std::vector<std::uint32_t>;

/// The first of these are a single number, and the last are images.
constexpr std::ptrdiff_t kScalarNames = 8;
constexpr std::ptrdiff_t kImageNames = 7;
constexpr auto kPlainNames = std::to_array<std::string_view>(
    {"Number", "Float", "Integer", "LiteralInteger", "Boolean", "NumberTexture", "MemoryOptimizedNumberTexture",
     "ArrayTexture(1)", "Array", "Array2D", "Array3D", "Input", "HTMLCanvas", "OffscreenCanvas", "HTMLImage",
     "HTMLImageArray", "HTMLVideo", "ImageBitmap", "ImageData"});
constexpr auto kSizedNames =
    std::to_array<std::string_view>({"Array", "Array1D", "Array2D", "Array3D", "Matrix", "ArrayTexture"});

/// The n of "stem(n)", from 2 to 4; 0 for any other name.
std::uint32_t size_in(std::string_view name, std::string_view stem) {
  for (std::uint32_t size = 2; size <= 4; ++size) {
    if (name == fmt::format("{}({})", stem, size)) return size;
  }
  return 0;
}

/// Empty unless it is the name of a vector or a matrix, or of an array of vectors.
CellShape cell_named(std::string_view name) {
  for (const std::string_view stem : kSizedNames) {
    if (const std::uint32_t size = size_in(name, stem))
      return stem == "Matrix" ? CellShape{size, size} : CellShape{size};
  }
  return {};
}

}  // namespace

ResultType result_type_named(std::string_view name) {
  if (name.empty()) return {};
  if (name == "Integer") return {Element::i32, CellShape()};
  if (const auto* plain = std::ranges::find(kPlainNames, name); plain != kPlainNames.end()) {
    return plain - kPlainNames.begin() < kScalarNames ? ResultType{.cell_shape = CellShape()} : ResultType{};
  }
  if (CellShape cell = cell_named(name); !cell.empty()) return {.cell_shape = std::move(cell)};
  std::vector<std::string_view> elements{to_string(DType::boolean)};
  if (name == elements.front()) return {Element::u8};
  for (const Element element : ir::kElements) {
    if (name == elements.emplace_back(name_of(element))) return {element};
  }
  throw InvalidError(
      fmt::format("the return type '{}' is not one of Number, Float, Integer, Boolean, Array(2) to Array(4), Matrix(2) "
                  "to Matrix(4), {}",
                  name, fmt::join(elements, ", ")));
}

ir::js::DeclaredType declared_type_named(std::string_view name) {
  const bool image = std::find(kPlainNames.end() - kImageNames, kPlainNames.end(), name) != kPlainNames.end();
  return {.integer = name == "Integer",
          .flat = name == "Input",
          .texels = image || name.starts_with("ArrayTexture"),
          .cell = image ? CellShape{ir::kChannels} : cell_named(name)};
}

void require_known_type(std::string_view type, std::string_view owner) {
  if (type.empty() || std::ranges::find(kPlainNames, type) != kPlainNames.end() || !cell_named(type).empty()) return;
  throw InvalidError(fmt::format("the type '{}' declared for '{}' is not one of {}, {}(n) with n from 2 to 4", type,
                                 owner, fmt::join(kPlainNames, ", "), fmt::join(kSizedNames, "(n), ")));
}

}  // namespace polykern::core
