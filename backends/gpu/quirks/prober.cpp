#include "backends/gpu/quirks/prober.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/common/errors.hpp"
#include "ir/interpret.hpp"

namespace polykern::gpu {
namespace {

std::int32_t cells_of(const Probe& probe) { return static_cast<std::int32_t>(probe.kernel.grid[0].low); }

std::vector<std::int64_t> input_shape(const Probe& probe) {
  std::vector<std::int64_t> shape;
  for (const ir::Input& input : probe.kernel.inputs) {
    for (const ir::Bounds axis : input.shape) shape.push_back(axis.low);
  }
  return shape;
}

std::vector<TensorWords> room_for_results(const Probe& probe) {
  std::vector<TensorWords> results(probe.kernel.outputs.size());
  for (std::size_t index = 0; const ir::Output& output : probe.kernel.outputs)
    results[index++].resize(static_cast<std::size_t>(cells_of(probe)) * output.components());
  return results;
}

std::vector<TensorWords> expected_results(const Probe& probe) {
  std::vector<TensorWords> results = room_for_results(probe);
  std::vector<void*> outputs(results.size());
  std::ranges::transform(results, outputs.begin(), [](TensorWords& words) { return words.data(); });
  ir::HostArguments arguments{.grid = {cells_of(probe), 1, 1}, .scalars = probe.scalars};
  if (!probe.input.empty()) arguments.inputs = {{probe.input.data(), input_shape(probe)}};
  interpret(probe.kernel, arguments, outputs);
  return results;
}

bool matches(const Probe& probe, std::uint32_t actual, std::uint32_t expected) {
  if (actual == expected || probe.kernel.outputs[0].element != ir::Element::f32) return actual == expected;
  const auto got = std::bit_cast<float>(actual);
  const auto wanted = std::bit_cast<float>(expected);
  if (!std::isfinite(wanted)) return std::isnan(got) && std::isnan(wanted);
  return std::abs(got - wanted) < probe.tolerance * std::max(1.0F, std::abs(wanted));
}

polykern_buffer* handle_of(const std::unique_ptr<backend::Buffer>& buffer) {
  return reinterpret_cast<polykern_buffer*>(buffer.get());
}

/// False if the device declines on the way.
bool shows(const std::function<bool()>& fault) {
  try {
    return fault();
  } catch (const backend::Error& error) {
    if (error.status != POLYKERN_UNSUPPORTED) throw;
    return false;
  }
}

}  // namespace

std::vector<TensorWords> Prober::run(const Probe& probe) const {
  const std::unique_ptr<backend::Program> program = compile(probe.kernel);
  std::unique_ptr<backend::Buffer> source;
  if (!probe.input.empty()) {
    source = allocate(probe.kernel.inputs[0].element, probe.input.size());
    source->upload(probe.input.data());
  }
  std::vector<TensorWords> results = room_for_results(probe);
  std::vector<std::unique_ptr<backend::Buffer>> outputs(results.size());
  std::vector<polykern_buffer*> handles(results.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    outputs[index] = allocate(probe.kernel.outputs[index].element, results[index].size());
    handles[index] = handle_of(outputs[index]);
  }

  const std::vector<std::int64_t> shape = input_shape(probe);
  const polykern_input input{handle_of(source), shape.data()};
  const polykern_launch launch{sizeof launch, {cells_of(probe), 1, 1}, &input, probe.scalars.data(), handles.data()};
  wait(program->launch(backend::Launch(launch)).id);
  for (std::size_t index = 0; index < results.size(); ++index) outputs[index]->download(results[index].data());
  return results;
}

bool Prober::is_right(const Probe& probe) const {
  const auto same_word = [&](std::uint32_t actual, std::uint32_t expected) { return matches(probe, actual, expected); };
  return std::ranges::equal(run(probe), expected_results(probe), [&](const auto& actual, const auto& expected) {
    return std::ranges::equal(actual, expected, same_word);
  });
}

bool Prober::passes(const Probe& probe) const {
  try {
    return is_right(probe);
  } catch (const backend::Error& error) {
    if (error.status != POLYKERN_UNSUPPORTED && error.status != POLYKERN_FAULT) throw;
    return false;
  }
}

bool Prober::is_wrong(const Probe& probe) const {
  return shows([&] { return !is_right(probe); });
}

void Prober::require(const Probe& probe, const std::string& reason) const {
  if (is_wrong(probe)) backend::decline("{}", reason);
}

void Prober::require_cut_reported(const Probe& long_loop) const {
  if (shows([&] { return !run(long_loop).empty(); }))
    backend::decline("the driver cuts long loops short, and a shader cannot tell when it has");
}

}  // namespace polykern::gpu
