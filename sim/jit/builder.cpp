#include "sim/jit/builder.h"

#include <numeric>

namespace gfxsim::jit {

void Builder::start_afresh(llvm::BasicBlock* block) {
  SetInsertPoint(block);
  widened_.clear();
}

void Builder::follow(Value* value) {
  if (auto* made = llvm::dyn_cast<llvm::Instruction>(value))
    SetInsertPoint(made->getParent(), std::next(made->getIterator()));
}

Value* Builder::widen(Value* value) {
  if (value->getType()->isVectorTy()) return value;
  Value*& widened = widened_[value];
  if (widened == nullptr) widened = CreateVectorSplat(width, value);
  return widened;
}

bool Builder::match(llvm::MutableArrayRef<Value*> values) {
  if (llvm::none_of(values, [](Value* value) { return value->getType()->isVectorTy(); })) return false;
  for (Value*& value : values) value = widen(value);
  return true;
}

Value* Builder::combine(llvm::Instruction::BinaryOps operation, Value* one, Value* other) {
  std::array values = {one, other};
  match(values);
  return CreateBinOp(operation, values[0], values[1]);
}

Value* Builder::choose(Value* condition, Value* one, Value* other) {
  if (const auto* known = llvm::dyn_cast<llvm::Constant>(condition)) {
    if (known->isAllOnesValue()) return one;
    if (known->isNullValue()) return other;
  }
  std::array values = {condition, one, other};
  match(values);
  return CreateSelect(values[0], values[1], values[2]);
}

Value* Builder::equal(Value* one, Value* other) {
  std::array values = {one, other};
  match(values);
  return CreateICmpEQ(values[0], values[1]);
}

Value* Builder::lane_numbers(u32 part) {
  llvm::SmallVector<u32, 16> numbers(width);
  std::iota(numbers.begin(), numbers.end(), part * width);
  return llvm::ConstantDataVector::get(getContext(), numbers);
}

Value* Builder::in_lane(const Parts& row, u32 lane) {
  Value* part = row[lane / width];
  return part->getType()->isVectorTy() ? CreateExtractElement(part, lane % width) : part;
}

Value* Builder::pick(llvm::ArrayRef<Value*> sources, llvm::ArrayRef<int> elements) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(sources.front()->getType());
  const auto length = static_cast<int>(type != nullptr ? type->getNumElements() : width);
  llvm::SmallVector<int> used;
  for (const int element : elements) {
    if (element != kAnyElement && !llvm::is_contained(used, element / length))
      used.push_back(element / length);
  }
  if (used.empty())
    return llvm::Constant::getNullValue(
        llvm::FixedVectorType::get(sources.front()->getType()->getScalarType(), elements.size()));
  llvm::sort(used);
  // The host's shuffles take two vectors.
  const int middle = used[used.size() / 2];
  llvm::SmallVector<int, 64> mask(elements);
  if (used.size() <= 2) {
    for (int& element : mask) {
      if (element != kAnyElement)
        element = element % length + (element / length == used.front() ? 0 : length);
    }
    return CreateShuffleVector(widen(sources[used.front()]), widen(sources[middle]), mask);
  }
  llvm::SmallVector<int, 64> lower(elements);
  llvm::SmallVector<int, 64> upper(elements);
  for (std::size_t index = 0; index < elements.size(); ++index) {
    const bool is_upper = elements[index] >= middle * length;
    (is_upper ? lower : upper)[index] = kAnyElement;
    mask[index] = static_cast<int>(index + (is_upper ? elements.size() : 0));
  }
  Value* low = pick(sources, lower);
  return CreateShuffleVector(low, pick(sources, upper), mask);
}

void Conditions::require(Value* condition) {
  Value*& all = condition->getType()->isVectorTy() ? vector_ : scalar_;
  all = builder_.CreateAnd(all, condition);
}

void Conditions::require_zero(Value* word) {
  if (!word->getType()->isVectorTy()) return require(builder_.CreateIsNull(word));
  words_ = builder_.CreateOr(words_, word);
}

void Conditions::test_words() {
  require(builder_.CreateIsNull(std::exchange(words_, builder_.widen(builder_.getInt32(0)))));
}

void Conditions::include(Conditions& others) {
  others.test_words();
  require(others.scalar_);
  require(others.vector_);
}

Value* Conditions::hold() {
  test_words();
  llvm::Type* bits = builder_.getIntNTy(builder_.width);
  return builder_.CreateAnd(scalar_, builder_.CreateICmpEQ(builder_.CreateBitCast(vector_, bits),
                                                           llvm::Constant::getAllOnesValue(bits)));
}

}  // namespace gfxsim::jit
