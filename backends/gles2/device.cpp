// The gles2 backend's device: its parts, put together.
#include <array>

#include "backends/common/errors.hpp"
#include "backends/egl/exchange.hpp"
#include "backends/gles2/probe.hpp"
#include "backends/gles2/program.hpp"

namespace polykern::gles2 {
namespace {

constexpr int kMajorVersion = 2;

std::array<gpu::Limit, 11> options_of(Abilities& abilities) {
  return {{{"highp", &abilities.highp, 0},
           {"special_values", &abilities.special_values, 0},
           {"exact_rounding", &abilities.exact_rounding, 0},
           {"exact_division", &abilities.exact_division, 0},
           {"exact_exp2", &abilities.exact_exp2, 0},
           {"accurate_exp_log", &abilities.accurate_exp_log, 0},
           {"counter_indices", &abilities.counter_indices, 0},
           {"loop_bound", &abilities.loop_bound, 2},
           {"local_bytes", &abilities.local_bytes, 0},
           {"instructions", &abilities.instructions, 1},
           {"float_textures", &abilities.float_textures, 0}}};
}

class Device final : public backend::Device {
 public:
  Device(std::uint32_t index, backend::Properties options)
      : context_(kMajorVersion, index, egl::take_sharing(options)),
        renderer_(set_up(egl::Current(context_), options)) {}

  backend::Properties capabilities() override {
    Abilities abilities = renderer_.abilities;
    backend::Properties properties = describe(limits_, options_of(abilities));
    properties.emplace_back("byte_order", abilities.big_endian != 0 ? "big-endian" : "little-endian");
    properties.insert(properties.end(), {{"i64", "0"}, {"f64", "0"}});
    // ES 2.0 promises only 16 vectors of uniforms, some of which the sizes take.
    const gpu::LaunchLimits launch{
        .tensors = limits_.texture_units + 1, .outputs = limits_.draw_buffers, .scalars = 16};
    return with_quirks(with_launch_limits(std::move(properties), launch), abilities.traits().quirks);
  }

  std::unique_ptr<backend::Buffer> allocate(ir::Element element, std::uint64_t count) override {
    if (size_of(element) == 8) return allocate(ir::Element::u32, 2 * count);
    return std::make_unique<Buffer>(renderer_, element, count);
  }

  std::unique_ptr<backend::Program> compile(const ir::Kernel& kernel) override {
    return std::make_unique<Program>(renderer_, kernel, true);
  }

  bool runs_glsl() override { return true; }

  void wait(std::uint64_t ticket) override {
    renderer_.queue.wait(ticket, [&](const egl::Current& gl) { renderer_.canvas.confirm(gl); });
  }
  void gather(bool on) noexcept override { renderer_.queue.gather(on); }

  void read_texture(const polykern_texture& texture, backend::Buffer& into) override {
    egl::read_texture(context_, texture, {into});
  }
  std::uint32_t write_texture(const polykern_texture& texture, backend::Buffer& from) override {
    return egl::write_texture(context_, texture, {from});
  }

 private:
  Renderer set_up(const egl::Current& gl, backend::Properties options) {
    const gpu::Quirks known = known_quirks(gpu::Path::gles2, context_.info(), gpu::take_quirks(options));
    limits_ = query_limits(gl);
    Abilities abilities = probe(context_, limits_, known);
    limits_.max_texture_size = abilities.max_texture_size;
    limits_.draw_buffers = abilities.draw_buffers;
    lower("gles2", options, limits_, options_of(abilities));
    if (abilities.highp == 0) backend::decline("the driver's fragment shaders have no highp floats of 32 bits");
    abilities.max_texture_size = limits_.max_texture_size;
    abilities.texture_units = limits_.texture_units;
    abilities.draw_buffers = limits_.draw_buffers;
    abilities.quirks.silent_resets |= context_.has_silent_resets();
    restrict_to_extensions(abilities, limits_);
    limits_.draw_buffers = abilities.draw_buffers;
    return {context_, egl::Canvas(gl, limits_, abilities.quirks.silent_resets), abilities};
  }

  egl::Context context_;
  egl::Limits limits_;
  Renderer renderer_;
};

}  // namespace
}  // namespace polykern::gles2

namespace polykern::backend {

std::vector<DeviceInfo> list_devices() { return egl::list_devices(gles2::kMajorVersion, egl::Devices::all); }

std::vector<DeviceInfo> list_hardware() { return egl::list_devices(gles2::kMajorVersion, egl::Devices::hardware); }

std::unique_ptr<Device> open_device(std::uint32_t index, const Properties& options) {
  return std::make_unique<gles2::Device>(index, options);
}

}  // namespace polykern::backend
