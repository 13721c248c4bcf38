// Asks LLVM, on any host, which instructions an Arm processor would get.
#include <gmock/gmock.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include <array>

#include "backends/cpu/schedule/instruction_set.hpp"

namespace polykern::test {
namespace {

/// Bits of `AT_HWCAP`, as Linux's asm/hwcap.h gives them.
constexpr std::uint64_t kSimd = 0b11;
constexpr std::uint64_t kAtomics = 1U << 8U;

/// A function that divides vectors of 64-bit integers, which SVE can and NEON cannot, and adds atomically.
void add_sample(LLVMModuleRef module, const std::string& tuned_for) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef word = LLVMInt64TypeInContext(context);
  std::array types{LLVMVectorType(word, 2), LLVMVectorType(word, 2), LLVMPointerTypeInContext(context, 0), word};
  LLVMValueRef sample = LLVMAddFunction(module, "sample", LLVMFunctionType(types[0], types.data(), types.size(), 0));
  LLVMAddTargetDependentFunctionAttr(sample, "tune-cpu", tuned_for.c_str());
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, sample, ""));
  LLVMBuildAtomicRMW(builder, LLVMAtomicRMWBinOpAdd, LLVMGetParam(sample, 2), LLVMGetParam(sample, 3),
                     LLVMAtomicOrderingMonotonic, 0);
  LLVMBuildRet(builder, LLVMBuildSDiv(builder, LLVMGetParam(sample, 0), LLVMGetParam(sample, 1), ""));
  LLVMDisposeBuilder(builder);
}

std::string sample_assembly(const cpu::InstructionSet& isa, const std::string& tuned_for) {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(LLVMGetTargetFromName("aarch64"), "aarch64-linux-gnu", isa.cpu.c_str(),
                              isa.features.c_str(), LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMSetTarget(module, "aarch64-linux-gnu");
  add_sample(module, tuned_for);
  char* message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  EXPECT_EQ(LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &message, &buffer), 0) << message;
  std::string text(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(context);
  LLVMDisposeTargetMachine(machine);
  return text;
}

TEST(Arm, TuningForACoreThatMayHaveSveBringsNone) {
  const auto uses_sve = testing::ContainsRegex("z[0-9]+\\.d");
  for (const char* core : {"cortex-a510", "cortex-x2", "neoverse-v1"}) {
    EXPECT_THAT(sample_assembly({.cpu = core}, core), uses_sve) << "the sample does not tempt LLVM";
    EXPECT_THAT(sample_assembly(cpu::neon(kSimd | kAtomics), core), testing::Not(uses_sve)) << core;
  }
}

TEST(Arm, AtomicInstructionsAreUsedOnlyWhereTheSystemReportsThem) {
  EXPECT_THAT(sample_assembly(cpu::neon(kSimd | kAtomics), "neoverse-n1"), testing::HasSubstr("ldadd"));
  EXPECT_THAT(sample_assembly(cpu::neon(~kAtomics), "neoverse-n1"), testing::HasSubstr("ldxr"));
}

}  // namespace
}  // namespace polykern::test
