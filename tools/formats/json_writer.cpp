#include "tools/formats/json_writer.hpp"

#include <nlohmann/json.hpp>

namespace polykern::tools {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace polykern::tools
