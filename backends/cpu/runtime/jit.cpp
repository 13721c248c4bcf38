// LLVM's C interface is used here because the C++ headers of ORC and the pass builder are very slow to compile.
#include "backends/cpu/runtime/jit.hpp"

#include <dlfcn.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <new>
#include <span>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/common/errors.hpp"
#include "backends/cpu/codegen/generate.hpp"
#include "backends/cpu/codegen/translator.hpp"
#include "backends/cpu/runtime/threads/lifetime.hpp"
#include "host/resources.hpp"

namespace polykern::cpu {
namespace {

/// The generator has already chosen the vectors, and what is left is cleaning up. InstCombine is slow, and would
/// narrow the masks that are kept wide on purpose.
constexpr const char* kPasses =
    "function(sroa,early-cse<memssa>,instsimplify,simplifycfg,loop-mssa(licm),early-cse,adce,simplifycfg)";
constexpr const char* kBriefPasses = "function(mem2reg,early-cse,simplifycfg)";

/// LLVM's better register allocator takes time in the square of a function's length: seconds at this many instructions.
/// A longer function gets the linear one, and runs slower.
constexpr std::size_t kLongFunction = 60'000;

/// LLVM ends the process if it runs out of memory, so it is given work only while this much is to be had.
constexpr std::size_t kLeastMemory = std::size_t{16} << 20U;
constexpr std::size_t kMemoryPerInstruction = 2048;

template <typename Object>
auto owned(Object* object, void (*dispose)(Object*)) {
  return std::unique_ptr<Object, void (*)(Object*)>(object, dispose);
}

std::string text_of(LLVMErrorRef error) { return owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get(); }

/// Sound code fails to link where the system allows no executable memory, or its SLEEF lacks an instruction set.
void check_linked(LLVMErrorRef error) {
  if (error != nullptr) backend::decline("{}", text_of(error));
}

/// LLVM ends the process on code that is not valid, where an exception lets another backend take the kernel.
void verify_module(LLVMModuleRef module) {
  char* text = nullptr;
  const bool failed = LLVMVerifyModule(module, LLVMReturnStatusAction, &text) != 0;
  const auto message = owned(text, LLVMDisposeMessage);
  if (failed) throw std::runtime_error(message.get());
}

std::size_t longest_function(LLVMModuleRef module) {
  std::size_t longest = 0;
  for (auto* function = LLVMGetFirstFunction(module); function != nullptr; function = LLVMGetNextFunction(function)) {
    std::size_t length = 0;
    for (auto* block = LLVMGetFirstBasicBlock(function); block != nullptr; block = LLVMGetNextBasicBlock(block)) {
      for (auto* step = LLVMGetFirstInstruction(block); step != nullptr; step = LLVMGetNextInstruction(step)) ++length;
    }
    longest = std::max(longest, length);
  }
  return longest;
}

void require_memory(std::size_t instructions) {
  if (!host::has_memory_for(kLeastMemory + (instructions * kMemoryPerInstruction))) throw std::bad_alloc();
}

void initialize_llvm() {
  if (libraries_are_gone()) backend::decline("the process is exiting, and LLVM has shut down");
  require_memory(0);
  static const bool kReady = LLVMInitializeNativeTarget() == 0 && LLVMInitializeNativeAsmPrinter() == 0;
  if (!kReady) backend::decline("LLVM cannot generate code for this processor");
}

/// Calls `use` with a translator that no other thread has, and keeps that for the next time unless `use` throws.
template <typename Use>
std::string with_translator(const InstructionSet& isa, Effort effort, LLVMCodeGenFileType kind, Use use) {
  static std::mutex mutex;
  static std::multimap<std::tuple<std::string, Effort, LLVMCodeGenFileType>, Translator> idle;
  const std::tuple key(isa.name, effort, kind);
  std::unique_lock lock(mutex);
  auto kept = idle.extract(key);
  lock.unlock();
  Translator translator = kept ? std::move(kept.mapped()) : Translator(isa, effort, kind);
  std::string file = use(translator);
  lock.lock();
  idle.emplace(key, std::move(translator));
  return file;
}

std::string translate(const std::vector<LaunchPlan>& plans, const InstructionSet& isa, LLVMCodeGenFileType kind) {
  initialize_llvm();
  const bool brief = std::ranges::all_of(plans, &LaunchPlan::brief);
  return with_translator(isa, brief ? Effort::little : Effort::usual, kind, [&](Translator& translator) {
    LLVMTargetMachineRef machine = translator.machine();
    const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("polykern", context.get());
    LLVMSetTarget(module, owned(LLVMGetTargetMachineTriple(machine), LLVMDisposeMessage).get());
    LLVMSetModuleDataLayout(module, owned(LLVMCreateTargetDataLayout(machine), LLVMDisposeTargetData).get());
    generate(plans, isa, module);
    require_memory(longest_function(module));
    verify_module(module);
    const auto options = owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
    if (auto* error = LLVMRunPasses(module, brief ? kBriefPasses : kPasses, machine, options.get()))
      throw std::runtime_error(text_of(error));
    if (longest_function(module) > kLongFunction) return Translator(isa, Effort::least, kind).translate(module);
    return translator.translate(module);
  });
}

/// Gives ORC the addresses of what generated code calls. ORC's own search would miss SLEEF, which only a `dlsym` from
/// within the plugin can see.
LLVMErrorRef define_functions(LLVMOrcDefinitionGeneratorRef /*generator*/, void* /*context*/,
                              LLVMOrcLookupStateRef* /*state*/, LLVMOrcLookupKind /*kind*/, LLVMOrcJITDylibRef library,
                              LLVMOrcJITDylibLookupFlags /*flags*/, LLVMOrcCLookupSet wanted, std::size_t count) {
  std::vector<LLVMOrcCSymbolMapPair> found;
  for (const LLVMOrcCLookupSetElement& symbol : std::span(wanted, count)) {
    const char* name = LLVMOrcSymbolStringPoolEntryStr(symbol.Name);
    void* address =
        name == std::string_view(kEvaluateName) ? reinterpret_cast<void*>(&evaluate_lanes) : dlsym(RTLD_DEFAULT, name);
    if (address == nullptr) continue;
    LLVMOrcRetainSymbolStringPoolEntry(symbol.Name);
    found.push_back({symbol.Name, {reinterpret_cast<std::uintptr_t>(address), {LLVMJITSymbolGenericFlagsExported, 0}}});
  }
  return found.empty() ? nullptr : LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(found.data(), found.size()));
}

}  // namespace

std::string compile(const std::vector<LaunchPlan>& plans, const InstructionSet& isa) {
  return translate(plans, isa, LLVMObjectFile);
}

std::string listing(const std::vector<LaunchPlan>& plans, const InstructionSet& isa) {
  std::string text = translate(plans, isa, LLVMAssemblyFile);
  watch_libraries();
  return text;
}

MachineCode::MachineCode(std::string_view object) {
  initialize_llvm();
  // It only links. Left to itself, it would spend longer on describing this processor, for a compiler that it never
  // uses.
  TargetMachine plain = machine_for({}, Effort::least);
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder,
                                                LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(plain.release()));
  LLVMOrcLLJITRef jit = nullptr;
  check_linked(LLVMOrcCreateLLJIT(&jit, builder));
  jit_.reset(jit, [](LLVMOrcLLJITRef done) {
    if (!libraries_are_gone()) LLVMConsumeError(LLVMOrcDisposeLLJIT(done));
  });
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcJITDylibAddGenerator(library, LLVMOrcCreateCustomCAPIDefinitionGenerator(define_functions, nullptr, nullptr));
  check_linked(LLVMOrcLLJITAddObjectFile(jit, library,
                                         LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "")));
}

void* MachineCode::address_of(const std::string& symbol) const {
  LLVMOrcExecutorAddress address = 0;
  check_linked(LLVMOrcLLJITLookup(jit_.get(), &address, symbol.c_str()));
  return std::bit_cast<void*>(address);
}

Routine MachineCode::routine(std::size_t index) const {
  return {reinterpret_cast<Entry>(address_of(entry_name(index))),
          *static_cast<const std::uint64_t*>(address_of(scratch_name(index)))};
}

}  // namespace polykern::cpu
