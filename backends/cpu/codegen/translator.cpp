#include "backends/cpu/codegen/translator.hpp"

#include <llvm-c/Core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <stdexcept>

namespace polykern::cpu {

TargetMachine machine_for(const InstructionSet& isa, Effort effort) {
  const std::unique_ptr<char, void (*)(char*)> triple(LLVMGetDefaultTargetTriple(), LLVMDisposeMessage);
  LLVMTargetRef architecture = nullptr;
  if (LLVMGetTargetFromTriple(triple.get(), &architecture, nullptr) != 0)
    throw std::runtime_error("LLVM does not know its own default target");
  const LLVMCodeGenOptLevel level = effort == Effort::usual ? LLVMCodeGenLevelLess : LLVMCodeGenLevelNone;
  return {LLVMCreateTargetMachine(architecture, triple.get(), isa.cpu.c_str(), isa.features.c_str(), level,
                                  LLVMRelocPIC, LLVMCodeModelSmall),
          LLVMDisposeTargetMachine};
}

struct Translator::Passes {
  llvm::SmallString<0> file;
  llvm::raw_svector_ostream stream{file};
  llvm::legacy::PassManager manager;
};

Translator::Translator(const InstructionSet& isa, Effort effort, LLVMCodeGenFileType kind)
    : machine_(machine_for(isa, effort)), passes_(new Passes, [](Passes* done) { delete done; }) {
  auto& machine = *reinterpret_cast<llvm::TargetMachine*>(machine_.get());
  const auto type = kind == LLVMObjectFile ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
  // Without optimisation, LLVM takes other instruction selectors, which know little of vectors. One is chosen before
  // the passes are added, and the other while they are.
  if (effort == Effort::little) machine.setGlobalISel(false);
  if (machine.addPassesToEmitFile(passes_->manager, passes_->stream, nullptr, type))
    throw std::runtime_error("LLVM cannot write machine code for this processor");
  if (effort == Effort::little) machine.setFastISel(false);
}

std::string Translator::translate(LLVMModuleRef module) {
  passes_->file.clear();
  passes_->manager.run(*llvm::unwrap(module));
  return std::string(passes_->file);
}

}  // namespace polykern::cpu
