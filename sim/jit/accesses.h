// A segment's loads and stores. The lanes' addresses are compared with their usual pattern, and then move as
// whole vectors from one checked pointer.
#pragma once

#include <set>

#include "isa_models/memory/addressing.h"
#include "sim/jit/frame.h"
#include "sim/jit/profile.h"
#include "sim/jit/registers.h"

namespace gfxsim::jit {

class Accesses {
 public:
  /// The values of `Frame`'s members, and where the wave drops stores.
  struct Pointers {
    Value* windows;
    Value* nothing;
    Value* dropped;
  };

  Accesses(Builder& builder, Registers& registers, Pointers pointers, std::vector<Site>& sites)
      : builder_(builder), registers_(registers), pointers_(pointers), sites_(sites), conditions_(builder) {}

  /// Whether the step, which is a load or a store, can be compiled.
  static bool can_take(const isa::TypedStep& step, const StepGuess& guess);
  /// Whether it is a load that might read what the segment stores.
  bool must_wait(const isa::TypedStep& step) const;

  void load(const isa::TypedStep& step, const Pattern& pattern);
  void load_scalars(const isa::TypedStep& step);
  void store(const isa::TypedStep& step, const Pattern& pattern);

  /// That all were where they were guessed to be.
  Conditions& conditions() { return conditions_; }
  /// Only then are the stores made.
  void write_back();

 private:
  struct Origin {
    u32 site;
    Value* pointer;
    Value* is_inside;
    Value* ahead;                // where its site may be a few runs from now; null in the LDS
    Value* in_buffer = nullptr;  // its offset there
  };
  using Origins = llvm::SmallVector<Origin>;

  struct Store {
    isa::TypedStep step;
    const Pattern* pattern;
    Origins origins;
    Parts rows;  // each word's parts in turn
    Parts exec;
  };

  /// Elements in a row from an origin, which has that index.
  struct Piece {
    u32 origin;
    i64 distance;

    auto operator<=>(const Piece&) const = default;
  };

  Origins locate(const isa::TypedStep& step, const Pattern& pattern);
  Origins find_origins(const isa::Addressing& how, isa::Direction direction, const Pattern& pattern);
  Parts origins_in(const Parts& row, const Pattern& pattern, u32 scale);
  Origin enter_window(Value* address, isa::Space space, isa::Direction direction);
  /// It need not hold if no lane is active.
  void require(Value* condition);
  Value* pointer_to(const Origin& origin, i64 distance, u32 bytes);
  Value* read(const Origin& origin, i64 distance, llvm::Type* type);
  Parts load_part(const isa::TypedStep& step, const Pattern& pattern, const Origins& origins, u32 part);
  void write_group(const Store& store, u32 group);

  Builder& builder_;
  Registers& registers_;
  Pointers pointers_;
  std::vector<Site>& sites_;
  Conditions conditions_;
  std::map<std::tuple<std::vector<Value*>, Pattern, std::array<u32, 3>>, Origins> located_;
  std::map<std::array<Value*, 4>, Origin> scalar_origins_;
  std::map<std::tuple<u32, i64, llvm::Type*>, Value*> read_;
  std::set<std::pair<u32, i64>> prefetched_;  // by site and line
  std::vector<Store> stores_;
};

}  // namespace gfxsim::jit
