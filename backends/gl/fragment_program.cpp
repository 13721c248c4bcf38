#include "backends/gl/fragment_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace polykern::gl {
namespace {

Texture& texture_of(backend::Buffer& buffer) { return dynamic_cast<Texture&>(buffer); }

/// After a cut a cell goes on with wrong values, so nothing else that it reports can be believed.
static_assert(std::ranges::is_sorted(ir::kFailures, std::greater()));

void check_status(Texture& status) {
  std::vector<std::uint8_t> failures(status.places());
  status.download(failures.data());
  if (const std::uint8_t worst = std::ranges::max(failures); worst != 0) {
    throw backend::error_for(static_cast<ir::Failure>(worst));
  }
}

}  // namespace

FragmentProgram::FragmentProgram(Driver& driver, egl::Canvas& canvas, FragmentPlan plan)
    : driver_(driver), canvas_(canvas), plan_(std::move(plan)), words_(make_buffer(egl::Current(driver.context))) {
  const RenderPass& first = plan_.passes.front();
  const Runs& runs = first.options.input_runs;
  const std::vector<Linked>& passes = variants_.emplace(runs, link(runs)).first->second;
  for (const Linked& linked : passes) code_ += linked.shader.essl;
  summary_ = fmt::format("fragment shaders: {} a fragment, {} pass{}{}",
                         first.options.cells == 1 ? "1 cell" : "4 cells", passes.size(), passes.size() == 1 ? "" : "es",
                         passes.front().shader.from_cache ? "; from the disk cache" : "");
}

std::vector<FragmentProgram::Linked> FragmentProgram::link(const Runs& input_runs) const {
  std::vector<Linked> passes;
  for (const RenderPass& pass : plan_.passes) {
    glsl::FragmentOptions options = pass.options;
    options.input_runs = input_runs;
    const auto [source, inputs, may_fail] = emit_fragment(pass.kernel, options);
    gpu::require_at_most(inputs.size(), driver_.limits.drawing.texture_units, "texture units");
    passes.push_back({build_shader(driver_, canvas_.prepared(source), glsl::Stage::fragment), inputs, may_fail});

    const egl::Current gl(driver_.context);
    const GLuint program = passes.back().shader.program.get();
    gl->UseProgram(program);
    for (GLint unit = 0; const std::uint32_t input : inputs) {
      gl->Uniform1i(gl->GetUniformLocation(program, fmt::format("in{}", input).c_str()), unit++);
    }
    gl.check("giving a shader its texture units");
  }
  return passes;
}

polykern_ticket FragmentProgram::launch(const backend::Launch& launch) {
  egl::Commands commands(driver_.queue);
  Runs runs;
  glsl::Placement placement;
  for (std::size_t index = 0; index < plan_.passes.front().kernel.inputs.size(); ++index) {
    Texture& input = texture_of(launch.input(index));
    if (input.ensure_laid_out()) commands.hurry();
    runs.push_back(input.run_length());
    placement.input_shifts.push_back(input.width_shift());
  }
  if (!variants_.contains(runs)) variants_.emplace(runs, link(runs));
  for (std::size_t index = 0; const std::uint32_t run : plan_.output_runs) {
    if (texture_of(launch.output(index++)).lay_out(run)) commands.hurry();
  }

  std::optional<Texture> status;
  for (std::size_t index = 0; const Linked& linked : variants_.at(runs)) {
    if (!linked.has_run || linked.may_fail) commands.hurry();
    if (linked.may_fail && !status) {
      status.emplace(driver_, canvas_, ir::Element::u8, texture_of(launch.output(0)).places()).lay_out(1);
    }
    draw(commands, launch, plan_.passes[index++], linked, placement, linked.may_fail ? &*status : nullptr);
    if (linked.may_fail) check_status(*status);
  }
  commands.add([&canvas = canvas_](const egl::Current& gl) { canvas.attach(gl, {}); });
  const polykern_ticket ticket = commands.end();
  for (const Linked& linked : variants_.at(runs)) linked.has_run = true;
  return ticket;
}

void FragmentProgram::draw(egl::Commands& commands, const backend::Launch& launch, const RenderPass& pass,
                           const Linked& linked, glsl::Placement placement, const Texture* status) {
  std::vector<GLuint> inputs(linked.inputs.size());
  std::ranges::transform(linked.inputs, inputs.begin(),
                         [&](auto input) { return texture_of(launch.input(input)).name(); });
  commands.add([program = linked.shader.program.get(), inputs](const egl::Current& gl) {
    gl->UseProgram(program);
    for (GLenum unit = GL_TEXTURE0; const GLuint input : inputs) {
      gl->ActiveTexture(unit++);
      gl->BindTexture(GL_TEXTURE_2D_ARRAY, input);
    }
  });
  // Every output has a place for each fragment, so all are folded alike.
  const Texture& model = texture_of(launch.output(0));
  placement.target_shift = model.width_shift();
  for (std::uint32_t page = 0; page < model.pages(); ++page) {
    std::vector<GLuint> textures;
    std::vector<GLint> layers;
    const auto add_target = [&](const Texture& texture, std::uint32_t plane) {
      textures.push_back(texture.name());
      layers.push_back(texture.layer(page, plane));
    };
    for (const Plane plane : pass.planes) add_target(texture_of(launch.output(plane.output)), plane.index);
    if (status != nullptr) add_target(*status, 0);

    placement.first_place = model.first_place(page);
    const std::vector<std::uint32_t> words = fragment_words(pass.kernel, launch, plan_.added_scalars, placement);
    commands.add([&canvas = canvas_, buffer = words_.get(), textures, layers, words](const egl::Current& gl) {
      canvas.attach(gl, textures, layers);
      gl->BindBufferBase(GL_UNIFORM_BUFFER, 0, buffer);
      gl->BufferData(GL_UNIFORM_BUFFER, 4 * std::ssize(words), words.data(), GL_STREAM_DRAW);
    });
    canvas_.draw(commands, model.used_extent(page), pass.workload, launch, linked.timings);
  }
}

}  // namespace polykern::gl
