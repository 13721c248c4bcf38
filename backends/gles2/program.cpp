#include "backends/gles2/program.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace polykern::gles2 {
namespace {

Buffer& own(backend::Buffer& buffer) { return static_cast<Buffer&>(buffer); }

}  // namespace

Program::Program(Renderer& renderer, ir::Kernel kernel, bool decodes_inputs)
    : renderer_(renderer), kernel_(std::move(kernel)) {
  for (std::size_t input = 0; input < kernel_.inputs.size(); ++input) {
    input_formats_.push_back(decodes_inputs ? format_of_input(kernel_, input, renderer.abilities) : TexelFormat::bytes);
  }
  const TextureLayout layout = likely_layout(kernel_, input_formats_, renderer.abilities);
  std::vector<DrawPlan> plans = plan_draws(kernel_, layout, renderer.abilities);
  summary_ = describe(plans, layout);
  for (const DrawPlan& plan : plans) code_ += plan.shader.source;
  add_shaders(layout, std::move(plans));
}

void Program::decode(Buffer& input, TexelFormat format) {
  if (input.format() != TexelFormat::bytes || format == TexelFormat::bytes) return;
  std::unique_ptr<backend::Program>& decoder = renderer_.decoders[format];
  if (!decoder) decoder = std::make_unique<Program>(renderer_, decoding_kernel(format));
  Buffer decoded(renderer_, ir::Element::f32, input.count());
  const auto length = static_cast<std::int64_t>(input.count());
  const polykern_input source{input.handle(), &length};
  polykern_buffer* const target = decoded.handle();
  // An empty tensor has one texel, like a tensor of one element.
  const auto cells = static_cast<std::int32_t>(std::max<std::int64_t>(length, 1));
  const polykern_launch copy{sizeof copy, {cells, 1, 1}, &source, nullptr, &target};
  decoder->launch(backend::Launch(copy));
  input.take_texture(decoded);
}

const Program::ShaderSet& Program::shaders_for(const TextureLayout& layout) {
  const auto known = std::ranges::find(shader_sets_, layout, &ShaderSet::layout);
  return known != shader_sets_.end() ? *known : add_shaders(layout, plan_draws(kernel_, layout, renderer_.abilities));
}

const Program::ShaderSet& Program::add_shaders(const TextureLayout& layout, std::vector<DrawPlan> plans) {
  const egl::Current gl(renderer_.context);
  ShaderSet fresh{layout};
  for (DrawPlan& plan : plans) {
    const std::string source = renderer_.canvas.prepared(plan.shader.source);
    egl::Name program =
        egl::link_program(gl, {{GL_VERTEX_SHADER, egl::kVertexShader100}, {GL_FRAGMENT_SHADER, source}});
    const auto location = [&](const std::string& name) { return gl->GetUniformLocation(program.get(), name.c_str()); };
    gl->UseProgram(program.get());
    std::vector<GLint> pitches;
    for (GLint unit = 0; const std::uint32_t input : plan.shader.inputs) {
      gl->Uniform1i(location(fmt::format("tensor{}", input)), unit++);
      pitches.push_back(location(fmt::format("pitch{}", input)));
    }
    const GLint scalars = location("scalars");
    gl.check("setting up a shader");
    gpu::Workload workload = gpu::Workload::of(kernel_, plan.instructions);
    fresh.draws.push_back({std::move(plan), std::move(program), scalars, std::move(pitches), std::move(workload)});
  }
  return shader_sets_.emplace_back(std::move(fresh));
}

polykern_ticket Program::launch(const backend::Launch& launch) {
  egl::Commands commands(renderer_.queue);
  texels::UniformSources sources{.grid = launch.grid()};
  // One tensor may be several inputs, so no format is looked at until all are settled.
  for (std::size_t index = 0; index < kernel_.inputs.size(); ++index)
    decode(own(launch.input(index)), input_formats_[index]);
  std::vector<InputForm> forms;
  for (std::size_t index = 0; index < kernel_.inputs.size(); ++index) {
    Buffer& input = own(launch.input(index));
    if (input.prepare(input.format())) commands.hurry();
    const std::span shape(launch.shape(index), kernel_.inputs[index].shape.size());
    forms.push_back({input.format(), shape});
    sources.inputs.push_back({shape, input.extent().width});
  }
  for (std::size_t index = 0; index < kernel_.scalars.size(); ++index) sources.scalars.push_back(launch.scalar(index));

  const ShaderSet& shaders = shaders_for(layout_for(kernel_, sources.grid, forms, renderer_.abilities));
  for (std::size_t index = 0; index < kernel_.outputs.size(); ++index) {
    if (own(launch.output(index)).prepare(shaders.layout.outputs[index].format)) commands.hurry();
  }
  if (!shaders.has_run) commands.hurry();
  for (const LinkedDraw& linked : shaders.draws) run(commands, linked, launch, sources);
  const polykern_ticket ticket = commands.end();
  shaders.has_run = true;
  return ticket;
}

void Program::run(egl::Commands& commands, const LinkedDraw& linked, const backend::Launch& launch,
                  texels::UniformSources sources) {
  const DrawPlan& plan = linked.plan;
  if (plan.may_fail) commands.hurry();
  commands.add([program = linked.program.get()](const egl::Current& gl) { gl->UseProgram(program); });
  for (std::size_t unit = 0; unit < plan.shader.inputs.size(); ++unit) {
    const Buffer& input = own(launch.input(plan.shader.inputs[unit]));
    commands.add([unit, pitch = linked.pitches[unit], texture = input.texture(),
                  extent = input.extent()](const egl::Current& gl) {
      gl->ActiveTexture(GL_TEXTURE0 + static_cast<GLenum>(unit));
      gl->BindTexture(GL_TEXTURE_2D, texture);
      gl->Uniform2f(pitch, 1 / static_cast<float>(extent.width), 1 / static_cast<float>(extent.height));
    });
  }

  Buffer& first = own(launch.output(plan.outputs[0]));
  sources.target = {first.extent().width, first.extent().height};
  std::vector<GLuint> targets(plan.outputs.size());
  std::ranges::transform(plan.outputs, targets.begin(),
                         [&](auto output) { return own(launch.output(output)).texture(); });
  const auto draw = [&](bool checking) {
    sources.checking = checking;
    std::vector<float> values(4 * plan.shader.scalar_vectors());
    std::ranges::transform(plan.uniforms, values.begin(),
                           [&](const auto& uniform) { return value_of(uniform, sources); });
    commands.add([&canvas = renderer_.canvas, place = linked.scalars, values, targets](const egl::Current& gl) {
      // ANGLE refuses a null pointer even for no values.
      if (!values.empty()) gl->Uniform4fv(place, static_cast<GLsizei>(values.size() / 4), values.data());
      canvas.attach(gl, targets);
    });
    renderer_.canvas.draw(commands, first.extent(), linked.workload, launch, linked.timings);
  };

  if (plan.may_fail) {
    draw(true);
    const auto failure = static_cast<std::uint8_t>(first.largest_first_channel(commands.current()));
    if (failure != 0) throw backend::error_for(static_cast<ir::Failure>(failure));
  }
  draw(false);
}

}  // namespace polykern::gles2
