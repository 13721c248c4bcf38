// The parts of case and suite files, from JSON. Their nested arrays are floats, however the numbers are written.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <polykern/polykern.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace polykern::tools {

using Json = nlohmann::json;

/// Calls `read` for each entry of a file that is a JSON array. An error gets the file's name and the entry's number.
void read_entries(const std::filesystem::path& path, const std::function<void(const Json&)>& read);

/// Throws unless `object` is an object with no other keys than these.
void require_known_keys(const Json& object, std::initializer_list<std::string_view> known);

/// An array's items. Throws for any other value.
const std::vector<Json>& as_list(const Json& value);

/// A number, or one of the strings "NaN", "Infinity" and "-Infinity".
double to_number(const Json& value);

/// The same, if it is a whole number that JavaScript holds exactly.
std::optional<std::int64_t> as_whole(const Json& value);

/// A whole number from `least` to `most`.
std::int64_t to_whole(const Json& value, std::int64_t least, std::int64_t most);

/// From `[x]`, `[x, y]` or `[x, y, z]`.
Output to_output(std::span<const std::int64_t> sizes);

/// From "single", "unsigned" or "double".
Precision to_precision(std::string_view name);

/// A whole number if JavaScript holds it exactly and it is not -0, and otherwise a fraction.
Argument number_argument(double number);

/// A boolean, a number, nested arrays, or an object with `dtype`, `shape`, `data` and perhaps `image`.
Argument to_argument(const Json& value, const Device& device);

/// Of nested arrays, going by the first at each depth.
Shape shape_of(const Json& nested);
/// In row-major order. Throws unless the arrays have this shape throughout.
std::vector<double> numbers_of(const Json& nested, const Shape& shape);

/// As `to_argument`, for an argument that is read again after the call.
Tensor to_tensor(const Json& value, const Device& device, Precision precision);

}  // namespace polykern::tools
