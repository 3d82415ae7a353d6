// An AMDGPU ELF file, checked and laid out as it will lie in device memory.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/code/kernel.h"
#include "sim/code/target_id.h"

namespace gfxsim {

class CodeObject {
 public:
  /// A device variable, in the code object's own addresses.
  struct Variable {
    u64 address;
    u64 size;
  };

  /// `name` is what messages call it. Throws `InputError` unless `bytes` is a linked code object of version 4
  /// to 6.
  CodeObject(std::string name, std::string bytes);

  const std::string& name() const { return name_; }
  const std::string& bytes() const { return bytes_; }
  const TargetId& target() const { return target_; }
  u32 version() const { return version_; }
  const std::vector<Kernel>& kernels() const { return kernels_; }
  const std::map<std::string, Variable>& variables() const { return variables_; }

  u64 image_size() const { return image_.size(); }
  /// Writes as much of the image from `offset` on as fits, relocated to the device address `base`.
  void load(std::span<std::byte> memory, u64 base, u64 offset = 0) const;
  /// The executable bytes from `address` on; none if it is not in the code.
  std::span<const std::byte> code_at(u64 address) const;
  /// The file again, with its variables starting as they now are in a loaded `image`.
  std::string with_variables_of(std::span<const std::byte> image) const;

 private:
  friend class ElfReader;

  struct Range {
    u64 begin;
    u64 end;
  };

  /// Writes `width` bytes of the base plus `addend`, shifted right by `shift`.
  struct Relocation {
    u64 address;
    u64 addend;
    u32 shift;
    u32 width;
  };

  std::string name_;
  std::string bytes_;
  TargetId target_;
  u32 version_ = 0;
  std::vector<Kernel> kernels_;
  std::map<std::string, Variable> variables_;
  std::vector<std::byte> image_;
  std::vector<Range> executable_;
  std::vector<Relocation> relocations_;
};

}  // namespace gfxsim
