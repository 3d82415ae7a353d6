// Sets of a wave's registers, scalar and vector alike.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "isa_models/register_names.h"

namespace gfxsim::check {

/// A register's id is its scalar slot, or its vector number after these.
constexpr u32 kFirstVector = 192;
constexpr u32 kRegisterIds = kFirstVector + 1024;

/// What a wave keeps: one bit for each register.
using RegisterBits = std::array<u64, kRegisterIds / 64>;

inline bool contains(const RegisterBits& bits, u32 id) { return bit(bits[id / 64], id % 64); }
inline void assign(RegisterBits& bits, u32 id, bool value) {
  bits[id / 64] = (bits[id / 64] & ~(u64{1} << id % 64)) | u64{value} << id % 64;
}

/// What an instruction names: only the words that have any bits.
class RegisterSet {
 public:
  RegisterSet() = default;
  explicit RegisterSet(const RegisterBits& bits) {
    for (u32 index = 0; index < bits.size(); ++index) {
      if (bits[index] != 0) words_.push_back({index, bits[index]});
    }
  }

  bool empty() const { return words_.empty(); }
  bool meets(const RegisterBits& bits) const {
    u64 common = 0;
    for (const Word& word : words_) common |= bits[word.index] & word.bits;
    return common != 0;
  }
  bool contains(u32 id) const {
    for (const Word& word : words_) {
      if (word.index == id / 64) return bit(word.bits, id % 64);
    }
    return false;
  }
  void add_to(RegisterBits& bits) const {
    for (const Word& word : words_) bits[word.index] |= word.bits;
  }
  void remove_from(RegisterBits& bits) const {
    for (const Word& word : words_) bits[word.index] &= ~word.bits;
  }
  /// In rising order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Word& word : words_) for_each_bit(word.bits, [&](u32 low) { visit(word.index * 64 + low); });
  }

 private:
  struct Word {
    u32 index;
    u64 bits;
  };

  std::vector<Word> words_;
};

inline std::string register_name(u32 id, const isa::KernelShape& shape) {
  return isa::register_name({id >= kFirstVector, id >= kFirstVector ? id - kFirstVector : id, 1}, shape);
}

}  // namespace gfxsim::check
