// LLVM's tables for x86-64.
#include "coresim/tables.h"

#ifndef __x86_64__

std::unique_ptr<rafter::coresim::Tables> rafter::coresim::Tables::of(const std::string&) {
  return nullptr;
}

#else

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>

namespace rafter::coresim {
namespace {

// The tables give this latency to all that their authors did not measure. Those of such
// instructions that do nothing take one slot, and the others are microcode of some tens.
constexpr int placeholder_latency = 100;
constexpr float microcode_cycles = 25;

const llvm::Target& x86_target(const llvm::Triple& triple) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

class X86Tables : public Tables {
 public:
  explicit X86Tables(const std::string& processor) {
    name = processor.empty() ? llvm::sys::getHostCPUName().str() : processor;
    subtarget_.reset(target_.createMCSubtargetInfo(triple_, "x86-64", ""));
    is_of_relative =
        name == "generic" || name.starts_with("x86-64") || !subtarget_->isCPUStringValid(name);
    if (is_of_relative) name = __builtin_cpu_is("intel") ? "sapphirerapids" : "znver5";
    subtarget_.reset(target_.createMCSubtargetInfo(triple_, name, ""));
    context_ = std::make_unique<llvm::MCContext>(triple_, syntax_.get(), registers_.get(),
                                                 subtarget_.get());
    decoder_.reset(target_.createMCDisassembler(*subtarget_, *context_));
    width = static_cast<int>(model().IssueWidth);
    window = std::max(static_cast<int>(model().MicroOpBufferSize), 2 * width);
    groups = static_cast<int>(model().getNumProcResourceKinds());
  }

  Timing timing_of(std::span<const std::uint8_t> code) const override {
    // A `lock` is decoded as an instruction of its own.
    llvm::MCInst instruction;
    for (std::uint64_t size = 0; !code.empty(); code = code.subspan(size)) {
      instruction.clear();
      if (decoder_->getInstruction(instruction, size, {code.data(), code.size()}, 0,
                                   llvm::nulls()) == llvm::MCDisassembler::Fail)
        return {};
    }
    const llvm::MCInstrDesc& description = instructions_->get(instruction.getOpcode());
    const llvm::StringRef opcode = instructions_->getName(instruction.getOpcode());
    const llvm::MCSchedClassDesc* kind = class_of(instruction);
    if (opcode.starts_with("ENDBR") || opcode.starts_with("NOOP") || opcode == "VZEROUPPER" ||
        kind == nullptr)
      return {};
    // Cores carry out a copy between registers by renaming.
    if (description.isMoveReg() && !opcode.starts_with("MOV8") && !opcode.starts_with("MOV16"))
      return {.latency = 0};
    const int latency = llvm::MCSchedModel::computeInstrLatency(*subtarget_, *kind);
    if (latency >= placeholder_latency)
      return {.slots = microcode_cycles, .latency = microcode_cycles};
    Timing timing = split(*kind, description, latency);
    add_ports(*kind,
              opcode.contains("DIV") || (opcode.contains("SQRT") && !opcode.contains("RSQRT")),
              timing);
    return timing;
  }

 private:
  const llvm::MCSchedModel& model() const { return subtarget_->getSchedModel(); }

  const llvm::MCSchedClassDesc* class_of(const llvm::MCInst& instruction) const {
    unsigned id = instructions_->get(instruction.getOpcode()).getSchedClass();
    while (id != 0 && model().getSchedClassDesc(id)->isVariant()) {
      id = subtarget_->resolveVariantSchedClass(id, &instruction, instructions_.get(),
                                                model().getProcessorID());
    }
    return id != 0 && model().getSchedClassDesc(id)->isValid() ? model().getSchedClassDesc(id)
                                                               : nullptr;
  }

  // A table's latency takes in the load's, by which its registers may come later. A load or a store
  // shares a slot with its neighbour.
  Timing split(const llvm::MCSchedClassDesc& kind, const llvm::MCInstrDesc& description,
               int latency) const {
    int loading = 0;
    for (const llvm::MCReadAdvanceEntry& advance : subtarget_->getReadAdvanceEntries(kind))
      loading = std::max(loading, advance.Cycles);
    if (!description.mayLoad()) {
      loading = 0;
    } else if (loading <= 0) {
      loading = kind.NumMicroOps > 1
                    ? std::min<int>(latency, static_cast<int>(model().LoadLatency) + 2)
                    : latency;
    }
    const int shared = (description.mayLoad() ? 1 : 0) + (description.mayStore() ? 1 : 0);
    return {
        .slots = static_cast<float>(std::max(kind.NumMicroOps - shared, 1)),
        .latency = static_cast<float>(description.mayStore() ? 1 : std::max(latency - loading, 0)),
        .load_latency = static_cast<float>(std::min(loading, latency))};
  }

  // What a divide holds for many cycles is the divider, whatever the table calls it.
  void add_ports(const llvm::MCSchedClassDesc& kind, bool divides, Timing& timing) const {
    for (const llvm::MCWriteProcResEntry& use : std::span(subtarget_->getWriteProcResBegin(&kind),
                                                          subtarget_->getWriteProcResEnd(&kind))) {
      const auto units = static_cast<float>(model().getProcResource(use.ProcResourceIdx)->NumUnits);
      auto cycles = static_cast<float>(use.ReleaseAtCycle - use.AcquireAtCycle);
      if (divides) timing.divider = std::max(timing.divider, std::exchange(cycles, 1) / units);
      if (cycles > 0) timing.ports.push_back({use.ProcResourceIdx, cycles / units});
    }
  }

  const llvm::Triple triple_{"x86_64-unknown-linux-gnu"};
  const llvm::Target& target_ = x86_target(triple_);
  std::unique_ptr<llvm::MCRegisterInfo> registers_{target_.createMCRegInfo(triple_)};
  std::unique_ptr<llvm::MCAsmInfo> syntax_{target_.createMCAsmInfo(*registers_, triple_, {})};
  std::unique_ptr<llvm::MCInstrInfo> instructions_{target_.createMCInstrInfo()};
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_;
  std::unique_ptr<llvm::MCContext> context_;
  std::unique_ptr<llvm::MCDisassembler> decoder_;
};

}  // namespace

std::unique_ptr<Tables> Tables::of(const std::string& processor) {
  return std::make_unique<X86Tables>(processor);
}

}  // namespace rafter::coresim

#endif
