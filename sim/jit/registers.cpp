#include "sim/jit/registers.h"

#include <llvm/Analysis/VectorUtils.h>

namespace gfxsim::jit {
namespace {

i64 place_of_slot(u32 number) {
  return number == Registers::kMode ? offsetof(isa::Wave, mode)
                                    : offsetof(isa::Wave, sgpr) + number * sizeof(u32);
}

}  // namespace

Parts Registers::row(u32 offset) {
  if (products.wait_for(offset)) set_row(offset, products.finish(offset, row_before_products(offset)));
  return row_before_products(offset);
}

void Registers::defer(const isa::TypedStep& product) {
  const Parts left = row(product.a);
  const Parts right = row(product.b);
  if (product.d != product.c) set_row(product.d, row_before_products(product.c));
  products.add(product, left, right);
}

Parts Registers::row_before_products(u32 offset) {
  Row& row = rows_[offset];
  if (!row.parts.empty()) return row.parts;
  row.was_loaded = true;
  return row.parts = builder_.by_part([&](u32 part) {
    return builder_.load(builder_.vector_of(builder_.getInt32Ty()), file_,
                         (offset + part * builder_.width) * sizeof(u32));
  });
}

void Registers::set_row(u32 offset, Parts parts) {
  products.forget(offset);
  rows_[offset].parts = std::move(parts);
  rows_[offset].is_changed = true;
}

Value* Registers::slot(u32 number) {
  using namespace isa::slot;
  if ((number >= kZero && number < kDiscard) || (number >= kIntegers && number < kCount) ||
      number == kScc + 1)
    return builder_.getInt32(kInitialValues[number]);
  Value*& value = slots_[number].value;
  if (value == nullptr) value = builder_.load(builder_.getInt32Ty(), wave_, place_of_slot(number));
  return value;
}

Value* Registers::pair(u32 first) {
  Value* low = builder_.CreateZExt(slot(first), builder_.getInt64Ty());
  return builder_.CreateOr(
      low, builder_.CreateShl(builder_.CreateZExt(slot(first + 1), builder_.getInt64Ty()), 32));
}

Parts Registers::mask(u32 first) {
  Parts parts;
  for (u32 index = 0; index < builder_.lanes / 32; ++index) {
    Value* word = slot(first + index);
    Parts& known = masks_by_word_[word];
    for (u32 lane = known.size() * builder_.width; lane < 32; lane += builder_.width) {
      Value* bits = builder_.CreateTrunc(builder_.CreateLShr(word, lane), builder_.getIntNTy(builder_.width));
      const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(bits);
      known.push_back(constant != nullptr && (constant->isZero() || constant->isMinusOne())
                          ? builder_.getInt1(!constant->isZero())
                          : builder_.CreateBitCast(bits, builder_.vector_of(builder_.getInt1Ty())));
    }
    parts.append(known);
  }
  return parts;
}

void Registers::set_mask(u32 first, const Parts& parts) {
  const u32 count = 32 / builder_.width;
  for (u32 index = 0; index < builder_.lanes / 32; ++index) {
    const Parts own(llvm::ArrayRef(parts).slice(index * count, count));
    const bool is_uniform = llvm::all_equal(own) && !own.front()->getType()->isVectorTy();
    Parts wide;
    for (Value* part : own) wide.push_back(builder_.widen(part));
    Value* word =
        is_uniform ? builder_.CreateSExt(own.front(), builder_.getInt32Ty())
                   : builder_.CreateBitCast(llvm::concatenateVectors(builder_, wide), builder_.getInt32Ty());
    if (!llvm::isa<llvm::Constant>(word)) masks_by_word_[word] = own;
    set_slot(first + index, word);
  }
}

void Registers::write_back() {
  for (const auto& [number, slot] : slots_) {
    if (slot.is_changed && (number < isa::slot::kZero || number == kMode))
      builder_.store(slot.value, wave_, place_of_slot(number));
  }
  for (const auto& [offset, row] : rows_) {
    if (!row.is_changed || offset < isa::kStagingRows * builder_.lanes) continue;
    for (u32 part = 0; part < builder_.parts; ++part) {
      const llvm::IRBuilderBase::InsertPointGuard at_end(builder_);
      // If the segment is run again, it does not need this register. Storing early frees one of the host's.
      if (!row.was_loaded && row.parts[part]->getType()->isVectorTy()) builder_.follow(row.parts[part]);
      builder_.store(builder_.widen(row.parts[part]), file_, (offset + part * builder_.width) * sizeof(u32));
    }
  }
}

}  // namespace gfxsim::jit
