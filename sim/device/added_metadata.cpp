#include "sim/device/added_metadata.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "sim/code/elf.h"

namespace gfxsim::device {
namespace {

nlohmann::json metadata_of(const LoadedKernel& loaded, u64 argument_bytes) {
  const Kernel& kernel = *loaded.kernel;
  const isa::KernelShape shape = loaded.shape();
  nlohmann::json arguments = nlohmann::json::array();
  if (argument_bytes != 0)
    arguments.push_back({{".offset", 0}, {".size", argument_bytes}, {".value_kind", "by_value"}});
  return {{".name", kernel.name},
          {".symbol", kernel.name + ".kd"},
          {".args", arguments},
          {".kernarg_segment_size", argument_bytes},
          {".kernarg_segment_align", 16},
          {".group_segment_fixed_size", kernel.descriptor.lds_bytes},
          {".private_segment_fixed_size", kernel.descriptor.scratch_bytes},
          {".wavefront_size", shape.lanes},
          {".sgpr_count", isa::slot::kSgprCount},
          {".vgpr_count", shape.vgprs},
          {".max_flat_workgroup_size", kMostWorkItems}};
}

template <class Record>
void append(std::string& file, const Record& record) {
  file.append(reinterpret_cast<const char*>(&record), sizeof record);
}

}  // namespace

std::string with_metadata(const LoadedKernel& launched, u64 argument_bytes) {
  const CodeObject& object = *launched.object;
  nlohmann::json metadata = {{"amdhsa.version", {1, object.version() == 4 ? 1 : 2}},
                             {"amdhsa.target", "amdgcn-amd-amdhsa--" + object.target().text()}};
  for (const Kernel& kernel : object.kernels())
    metadata["amdhsa.kernels"].push_back(
        metadata_of({launched.object, &kernel, launched.device}, argument_bytes));
  const std::vector<u8> packed = nlohmann::json::to_msgpack(metadata);

  // The note and a longer table of sections go at the end, so that nothing moves.
  std::string file = object.bytes();
  file.resize(round_up(file.size(), 8));
  const u64 start = file.size();
  constexpr std::string_view kOwner("AMDGPU\0\0", 8);
  append(file, llvm::ELF::Elf64_Nhdr{7, low_word(packed.size()), llvm::ELF::NT_AMDGPU_METADATA});
  file.append(kOwner).append(packed.begin(), packed.end());
  file.resize(round_up(file.size(), 4));
  const llvm::ELF::Elf64_Shdr note{
      .sh_type = llvm::ELF::SHT_NOTE, .sh_offset = start, .sh_size = file.size() - start, .sh_addralign = 4};
  file.resize(round_up(file.size(), 8));

  const ElfFile elf = checked(ElfFile::create(object.bytes()));
  ElfFile::Elf_Ehdr header = elf.getHeader();
  header.e_shoff = file.size();
  header.e_shnum = header.e_shnum + 1;
  for (const auto& section : checked(elf.sections())) append(file, section);
  append(file, note);
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

}  // namespace gfxsim::device
