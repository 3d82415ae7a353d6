#include "sim/jit/machine_code.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include "sim/code/compiler.h"
#include "sim/support/digest.h"

namespace gfxsim::jit {
namespace {

/// The number is the version of how code is generated.
constexpr const char* kHostEntrySuffix = ".1.o";

void check(llvm::Error error) {
  if (error) throw std::runtime_error(llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

llvm::orc::JITTargetMachineBuilder describe_host(u32 host_words, bool optimizes) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = checked(llvm::orc::JITTargetMachineBuilder::detectHost());
  // They come in the order of a hash table, and are part of a cache's key.
  std::vector<std::string> features = host.getFeatures().getFeatures();
  llvm::sort(features);
  if (host_words < 16) features.emplace_back("-avx512f");
  host.setFeatures(llvm::join(features, ","));
  host.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  host.setCodeGenOptLevel(optimizes ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None);
  return host;
}

}  // namespace

MachineCode::MachineCode(u32 host_words, bool optimizes)
    : optimizes_(optimizes),
      host_(describe_host(host_words, optimizes)),
      // The code calls nothing by name, and nothing unwinds through it.
      linker_(checked(llvm::orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(host_)
                          .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                          .setLinkProcessSymbolsByDefault(false)
                          .create())) {
  // A failure also comes back from the look-up.
  linker_->getExecutionSession().setErrorReporter(llvm::consumeError);
}

std::unique_ptr<llvm::Module> MachineCode::new_module(llvm::LLVMContext& context) const {
  auto module = std::make_unique<llvm::Module>("region", context);
  module->setTargetTriple(linker_->getTargetTriple());
  module->setDataLayout(linker_->getDataLayout());
  return module;
}

std::string MachineCode::generate(llvm::Module& module) {
  std::string faults;
  if (llvm::raw_string_ostream stream(faults); llvm::verifyModule(module, &stream))
    throw std::runtime_error(faults);
  const std::unique_ptr<llvm::TargetMachine> machine = checked(host_.createTargetMachine());
  return checked(llvm::orc::SimpleCompiler(*machine)(module))->getBuffer().str();
}

Code MachineCode::load(llvm::Module& module, llvm::StringRef function) {
  std::optional<fs::path> entry = cache_folder();
  if (entry) {
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(module, stream);
    *entry /= digest_of_parts(
                  {bitcode, optimizes_ ? "optimized" : "", host_.getCPU(), host_.getFeatures().getString()}) +
              kHostEntrySuffix;
  }
  std::optional<std::string> object = entry ? read_cache_entry(*entry) : std::nullopt;
  if (!object) {
    object = generate(module);
    if (entry) write_cache_entry(*entry, *object);
  }
  check(linker_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(*object)));
  return checked(linker_->lookup(function)).toPtr<Code>();
}

}  // namespace gfxsim::jit
