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
  std::span<const Operand> operands;

  [[nodiscard]] Arguments arguments() const { return {device, operands}; }
};

/// The first JavaScript argument is the list of the arrays that are lent.
Request read_request(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  frame.rewind();
  return {slots.get<Device>(frame.read_index()), frame.read_index(), frame.read_operands(slots, call[0])};
}

const ConfiguredKernel& kernel_in(const CallbackInfo& call, std::uint32_t slot) {
  return state_of(call).slots.get<HeldKernel>(slot).kernel;
}

Runnable runnable_in(Slots& slots, std::uint32_t slot) {
  auto* held = std::get_if<HeldKernel>(&slots.at(slot));
  if (held == nullptr) return slots.get<Runnable>(slot);
  // The call may run elsewhere, and only preparing tells the kernel that its calls are back on the processor.
  held->small_calls = {};
  return held->kernel;
}

/// The memory of a typed array that has just been made.
std::span<std::byte> fresh_memory_of(const Napi::Value& typed_array) {
  const std::span<std::byte> memory = memory_of(typed_array);
  host::prefer_huge_pages(memory.data(), memory.size());
  return memory;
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
  const Arguments constants = request.arguments();
  Configuration configuration{.output = output_from(call[3])};
  std::size_t index = 0;
  for (const std::string& name : list_from(call[4], text_from))
    configuration.constants.emplace(name, constants.values.at(index++));
  ConfiguredKernel kernel = call[2].IsObject()
                                ? ConfiguredKernel(request.device, call[2].As<Napi::Object>(), std::move(configuration))
                                : kernel_in(call, request.callee).with(std::move(configuration));
  state_of(call).slots.put(index_from(call[1]), HeldKernel{std::move(kernel)});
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
  const Request request = read_request(call);
  Arguments loans(request.device, {});
  const Tensor tensor = loans.tensor_for(request.device, std::get<JsArray>(request.operands.front()));
  state_of(call).slots.put(request.callee, HeldTensor(loans.lasting(tensor)));
}

// Calls

/// The frame ends with a slot for each result. The results' layouts follow those.
void run(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  const Request request = read_request(call);
  const std::span<const double> result_slots = frame.read_list();
  auto* held = std::get_if<HeldKernel>(&slots.at(request.callee));
  std::span<const PreparedCall::Array> small;
  if (held != nullptr) small = held->small_calls.run(held->kernel, request.device, request.operands);
  if (small.size() == result_slots.size()) {
    for (std::size_t index = 0; index < small.size(); ++index) {
      frame.write_layout({small[index].shape, small[index].dtype});
      slots.put_copy(static_cast<std::uint32_t>(result_slots[index]), small[index]);
    }
    return;
  }
  const Arguments arguments = request.arguments();
  std::vector<Tensor> results =
      held != nullptr ? held->kernel(arguments.values) : slots.get<Runnable>(request.callee)(arguments.values);
  for (std::size_t index = 0; index < result_slots.size(); ++index) {
    HeldTensor result(arguments.lasting(std::move(results.at(index))));
    frame.write_layout(result.layout());
    slots.put(static_cast<std::uint32_t>(result_slots[index]), std::move(result));
  }
}

/// Has a kernel write straight into a new typed array. The second argument makes that for the layout in the frame,
/// since Node-API would end the process if there were no memory for it.
void run_into_array(const CallbackInfo& call) {
  const Request request = read_request(call);
  const Arguments arguments = request.arguments();
  kernel_in(call, request.callee).use([&](const Kernel& kernel) {
    const auto [shape, dtype] = kernel.result_type(arguments.values);
    state_of(call).frame.read_list();
    state_of(call).frame.write_layout({shape, dtype});
    const JsArray output{{shape, dtype}, fresh_memory_of(call[1].As<Napi::Function>()({}))};
    kernel.apply_into(Loan(request.device, output).tensor, arguments.values);
  });
}

/// As `run`, with a promise, and without the layouts. No array may be lent.
Napi::Value run_later(const CallbackInfo& call) {
  auto& [slots, frame] = state_of(call);
  const Request request = read_request(call);
  const std::span<const double> listed = frame.read_list();
  const auto results = std::make_shared<std::vector<Tensor>>();
  return in_background(
      call.Env(),
      [results, callee = runnable_in(slots, request.callee), values = request.arguments().values] {
        *results = callee(values);
      },
      [results, &slots = slots, result_slots = std::vector<std::uint32_t>(listed.begin(), listed.end())] {
        for (std::size_t index = 0; index < result_slots.size(); ++index)
          slots.put(result_slots[index], HeldTensor(results->at(index)));
      });
}

/// Takes the lent arrays, and a slot for a view of zeros that has the type of the kernel's result.
void predict(const CallbackInfo& call) {
  const Request request = read_request(call);
  const auto [shape, dtype] = kernel_in(call, request.callee).use([&](const Kernel& kernel) {
    return kernel.result_type(request.arguments().values);
  });
  const Tensor zero = request.device.tensor(std::vector<std::byte>(size_of(dtype)), dtype, {});
  state_of(call).slots.put(index_from(call[1]), HeldTensor(broadcast_to(zero, shape)));
}

/// Takes the lent arrays and the target.
Napi::Value export_code(const CallbackInfo& call) {
  const Request request = read_request(call);
  const auto code = [&](const Kernel& kernel) {
    return kernel.export_code(text_from(call[1]), request.arguments().values);
  };
  return Napi::String::New(call.Env(), kernel_in(call, request.callee).use(code));
}

/// Gives where a kernel's latest call ran, and why not elsewhere.
Napi::Value placement(const CallbackInfo& call) {
  const Kernel& kernel = kernel_in(call, index_from(call[0])).kernel();
  auto reasons = Napi::Object::New(call.Env());
  for (const Fallback& fallback : kernel.fallbacks()) reasons[fallback.backend] = fallback.reason;
  auto answer = Napi::Object::New(call.Env());
  answer["backend"] = kernel.backend();
  answer["reasons"] = reasons;
  return answer;
}

// Tensors

const HeldTensor& tensor_of(const CallbackInfo& call) {
  return state_of(call).slots.get<HeldTensor>(index_from(call[0]));
}

void describe(const CallbackInfo& call) {
  state_of(call).frame.rewind();
  state_of(call).frame.write_layout(tensor_of(call).layout());
}

/// Reads into a typed array, or without one onto the stage.
void read(const CallbackInfo& call) {
  const HeldTensor& tensor = tensor_of(call);
  const std::span<std::byte> stage = state_of(call).frame.stage();
  tensor.read(call.Length() > 1 ? fresh_memory_of(call[1])
                                : stage.first(std::min(tensor.size_in_bytes(), stage.size())));
}

/// The program must not get hold of the typed array before the promise is settled.
Napi::Value read_later(const CallbackInfo& call) {
  return in_background(
      call.Env(), [tensor = tensor_of(call), memory = fresh_memory_of(call[1])] { tensor.read(memory); },
      [kept_alive = std::make_shared<Napi::ObjectReference>(Napi::Persistent(call[1].As<Napi::Object>()))] {});
}

/// Fills the second slot with zeros like the first one's tensor.
void zeros_like(const CallbackInfo& call) {
  state_of(call).slots.put(index_from(call[1]), tensor_of(call).zeros_like());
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
  add("runIntoArray", run_into_array);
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
