// The functions that lib/ calls. They name the library's objects by the numbers of their slots.
#include <polykern/device.hpp>
#include <polykern/operations/views.hpp>

#include <memory>
#include <utility>

#include "bindings/node/native/background.hpp"
#include "bindings/node/native/frame.hpp"
#include "bindings/node/native/kernels.hpp"
#include "bindings/node/native/node.hpp"
#include "bindings/node/native/operations.hpp"
#include "bindings/node/native/pipelines.hpp"
#include "bindings/node/native/slots.hpp"
#include "host/bulk_memory.hpp"

namespace polykern::node {
namespace {

using Napi::CallbackInfo;

/// Each of the program's threads has its own.
struct State {
  explicit State(Napi::Env env) : slots(env), frame(env) {}

  Slots slots;
  Frame frame;
};

State& state_of(const CallbackInfo& call) { return *static_cast<State*>(call.Data()); }

/// What every frame starts with.
struct Request {
  const Device& device;
  std::uint32_t callee = 0;
  Arguments arguments;
};

/// The first JavaScript argument is the list of the arrays that are lent.
Request read_request(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  frame.rewind();
  const auto& device = slots.get<Device>(frame.read_index());
  return {device, frame.read_index(), frame.read_arguments(slots, device, call[0])};
}

Runnable runnable_in(const Slots& slots, std::uint32_t slot) {
  if (const auto* kernel = std::get_if<ConfiguredKernel>(&slots.at(slot))) return *kernel;
  return slots.get<Runnable>(slot);
}

// Slots

Napi::Value add_slot(const CallbackInfo& call) {
  return Napi::Number::New(call.Env(), state_of(call).slots.add(call[0].As<Napi::Object>()));
}

void empty_slot(const CallbackInfo& call) { state_of(call).slots.put(index_from(call[0]), std::monostate()); }

void sweep(const CallbackInfo& call) { state_of(call).slots.sweep(); }

// Making things. Each of these is told the slot to fill.

void open_device(const CallbackInfo& call) {
  state_of(call).slots.put(index_from(call[0]), Device({.backend = text_from(call[1])}));
}

/// Takes the lent arrays, the slot, a description, the output and the constants' names. The frame's arguments are the
/// constants. Without a description, the frame's callee is the kernel to configure anew.
void make_kernel(const CallbackInfo& call) {
  const Request request = read_request(call);
  Configuration configuration{.output = output_from(call[3])};
  for (std::size_t index = 0; std::string & name : list_from(call[4], text_from))
    configuration.constants.emplace(std::move(name), request.arguments.values.at(index++));
  Slots& slots = state_of(call).slots;
  slots.put(index_from(call[1]),
            call[2].IsObject() ? ConfiguredKernel(request.device, call[2].As<Napi::Object>(), std::move(configuration))
                               : slots.get<ConfiguredKernel>(request.callee).with(std::move(configuration)));
}

/// Takes the slot, the number of parameters, the steps, and the values to return.
void make_pipeline(const CallbackInfo& call) {
  Slots& slots = state_of(call).slots;
  const auto step_from = [&](const Napi::Value& value) {
    const auto step = value.As<Napi::Object>();
    return Step{runnable_in(slots, index_from(step["callee"])), list_from(step["inputs"], index_from)};
  };
  slots.put(index_from(call[0]),
            pipeline_of(index_from(call[1]), list_from(call[2], step_from), list_from(call[3], index_from)));
}

/// Takes the slot, the operation's name, and its sizes.
void make_operation(const CallbackInfo& call) {
  state_of(call).slots.put(index_from(call[0]), operation(text_from(call[1]), list_from(call[2], index_from)));
}

/// Copies the frame's one array into the slot that stands where a callee would.
void upload(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  frame.rewind();
  const auto& device = slots.get<Device>(frame.read_index());
  const std::uint32_t slot = frame.read_index();
  frame.read_index();  // Its kind.
  std::vector<Loan> loans;
  slots.put(slot, frame.read_array(device, call[0], loans).clone());
}

// Calls

/// The frame ends with a slot for each result. The results' layouts follow those.
void run(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  const Request request = read_request(call);
  const std::span<const double> result_slots = frame.read_list();
  std::size_t index = 0;
  const auto keep = [&, &slots = slots, &frame = frame](Tensor&& result) {
    frame.write_layout(result.dtype(), result.shape(), result.is_image());
    // An operation may give back its argument, which must not outlive the loan.
    if (!request.arguments.loans.empty()) result = result.clone();
    if (index < result_slots.size()) slots.put(static_cast<std::uint32_t>(result_slots[index++]), std::move(result));
  };
  if (const auto* kernel = std::get_if<ConfiguredKernel>(&slots.at(request.callee))) {
    kernel->call(request.arguments.values, keep);
  } else {
    for (Tensor& result : slots.get<Runnable>(request.callee)(request.arguments.values)) keep(std::move(result));
  }
}

/// Has a kernel write straight into a new ArrayBuffer, and gives that. Its layout goes into the frame.
Napi::Value run_into_buffer(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  const Request request = read_request(call);
  return slots.get<ConfiguredKernel>(request.callee).use([&, &frame = frame](const Kernel& kernel) {
    const auto [shape, dtype] = kernel.result_type(request.arguments.values);
    const std::size_t bytes = shape.count() * size_of(dtype);
    auto buffer = Napi::ArrayBuffer::New(call.Env(), bytes);
    host::prefer_huge_pages(buffer.Data(), bytes);
    const Loan output(request.device, {static_cast<std::byte*>(buffer.Data()), bytes}, dtype, shape);
    kernel.apply_into(output.tensor, request.arguments.values);
    frame.read_list();
    frame.write_layout(dtype, shape, false);
    return buffer;
  });
}

/// As `run`, with a promise, and without the layouts. No array may be lent.
Napi::Value run_later(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  Request request = read_request(call);
  const std::span<const double> listed = frame.read_list();
  const auto results = std::make_shared<std::vector<Tensor>>();
  return in_background(
      call.Env(),
      [results, callee = runnable_in(slots, request.callee), values = std::move(request.arguments.values)] {
        *results = callee(values);
      },
      [results, &slots = slots, result_slots = std::vector<std::uint32_t>(listed.begin(), listed.end())] {
        for (std::size_t index = 0; index < result_slots.size(); ++index)
          slots.put(result_slots[index], results->at(index));
      });
}

/// Takes the lent arrays, and a slot for a view of zeros that has the type of the kernel's result.
void predict(const CallbackInfo& call) {
  Slots& slots = state_of(call).slots;
  const Request request = read_request(call);
  const auto [shape, dtype] = slots.get<ConfiguredKernel>(request.callee).use([&](const Kernel& kernel) {
    return kernel.result_type(request.arguments.values);
  });
  const std::vector<std::byte> zero(size_of(dtype));
  slots.put(index_from(call[1]), broadcast_to(request.device.tensor(zero, dtype, {}), shape));
}

/// Takes the lent arrays and the target.
Napi::Value export_code(const CallbackInfo& call) {
  const Request request = read_request(call);
  const auto code = [&](const Kernel& kernel) {
    return kernel.export_code(text_from(call[1]), request.arguments.values);
  };
  return Napi::String::New(call.Env(), state_of(call).slots.get<ConfiguredKernel>(request.callee).use(code));
}

/// Gives where a kernel's latest call ran, and why not elsewhere.
Napi::Value placement(const CallbackInfo& call) {
  const Kernel& kernel = state_of(call).slots.get<ConfiguredKernel>(index_from(call[0])).kernel();
  auto reasons = Napi::Object::New(call.Env());
  for (const Fallback& fallback : kernel.fallbacks()) reasons[fallback.backend] = fallback.reason;
  auto answer = Napi::Object::New(call.Env());
  answer["backend"] = kernel.backend();
  answer["reasons"] = reasons;
  return answer;
}

// Tensors

const Tensor& tensor_of(const CallbackInfo& call) { return state_of(call).slots.get<Tensor>(index_from(call[0])); }

void describe(const CallbackInfo& call) {
  const Tensor& tensor = tensor_of(call);
  state_of(call).frame.rewind();
  state_of(call).frame.write_layout(tensor.dtype(), tensor.shape(), tensor.is_image());
}

/// The memory of a typed array that has just been made.
std::span<std::byte> fresh_memory_of(const Napi::Value& typed_array) {
  const std::span<std::byte> memory = memory_of(typed_array);
  host::prefer_huge_pages(memory.data(), memory.size());
  return memory;
}

/// Reads into a typed array, or without one onto the stage.
void read(const CallbackInfo& call) {
  const Tensor& tensor = tensor_of(call);
  const std::span<std::byte> stage = state_of(call).frame.stage();
  const std::size_t bytes = std::min(tensor.shape().count() * size_of(tensor.dtype()), stage.size());
  tensor.read_bytes(call.Length() > 1 ? fresh_memory_of(call[1]) : stage.first(bytes));
}

/// The program must not get hold of the typed array before the promise is settled.
Napi::Value read_later(const CallbackInfo& call) {
  return in_background(
      call.Env(), [tensor = tensor_of(call), memory = fresh_memory_of(call[1])] { tensor.read_bytes(memory); },
      [kept_alive = std::make_shared<Napi::ObjectReference>(Napi::Persistent(call[1].As<Napi::Object>()))] {});
}

/// Fills the second slot with zeros like the first one's tensor.
void zeros_like(const CallbackInfo& call) {
  const Tensor zeros = tensor_of(call).clone();
  zeros.clear();
  state_of(call).slots.put(index_from(call[1]), zeros);
}

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  auto* state = new State(env);  // NOLINT(cppcoreguidelines-owning-memory): the environment deletes it.
  env.SetInstanceData(state);
  state->frame.share(exports);
  const auto add = [&](const char* name, auto function) {
    exports[name] = Napi::Function::New(env, function, name, state);
  };
  add("addSlot", add_slot);
  add("emptySlot", empty_slot);
  add("sweep", sweep);
  add("openDevice", open_device);
  add("makeKernel", make_kernel);
  add("makePipeline", make_pipeline);
  add("makeOperation", make_operation);
  add("upload", upload);
  add("run", run);
  add("runIntoBuffer", run_into_buffer);
  add("runLater", run_later);
  add("predict", predict);
  add("exportCode", export_code);
  add("placement", placement);
  add("describe", describe);
  add("read", read);
  add("readLater", read_later);
  add("zerosLike", zeros_like);
  return exports;
}

}  // namespace
}  // namespace polykern::node

using polykern::node::initialise;
NODE_API_MODULE(polykern, initialise)
