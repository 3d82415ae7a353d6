#include "sim/jit/accesses.h"

#include <llvm/Analysis/VectorUtils.h>

#include "isa_models/memory/scalar_access.h"

namespace gfxsim::jit {
namespace {

/// A wave takes too long over each access for the host to look ahead to the next.
constexpr u64 kRunsAhead = 4;
constexpr i64 kLineBytes = 64;
constexpr i64 kMostOffset = 1 << 24;
static_assert(kMostOffset + kMostDistance + 64 < kMostReach);

/// The bytes that each lane moves, as elements of at most a word.
struct Elements {
  explicit Elements(const isa::Step& step) : bytes(std::min(step.a, 4U)), count(step.a / bytes) {}

  u32 bytes;
  u32 count;
};

u64 members_of(const Pattern& pattern, u32 group) {
  return pattern.lanes & low_bits(pattern.group) << group * pattern.group;
}

/// The least and the greatest distance in a group.
std::array<i64, 2> extent_of(const Pattern& pattern, u32 group) {
  std::array extent = {kMostDistance, -kMostDistance};
  for_each_bit(members_of(pattern, group), [&](u32 lane) {
    extent = {std::min<i64>(extent[0], pattern.distances[lane]),
              std::max<i64>(extent[1], pattern.distances[lane])};
  });
  return extent;
}

/// Whether so many lanes from each of the two have the same addresses.
bool lie_alike(const Pattern& pattern, u32 one, u32 other, u32 count) {
  const i32* distances = pattern.distances.data();
  return one / pattern.group == other / pattern.group &&
         field(pattern.lanes, one, count) == field(pattern.lanes, other, count) &&
         std::equal(distances + one, distances + one + count, distances + other);
}

bool lanes_overlap(const Pattern& pattern, u32 bytes) {
  std::set<i64> starts;
  bool overlap = false;
  for_each_bit(pattern.lanes, [&](u32 lane) {
    const i64 start = pattern.distances[lane];
    overlap |= starts.upper_bound(start - bytes) != starts.lower_bound(start + bytes);
    starts.insert(start);
  });
  return overlap;
}

bool is_in_lds(const isa::TypedStep& step) {
  return step.opcode != isa::Opcode::load_scalars &&
         step.detail<isa::Addressing>().segment == isa::Segment::lds;
}

}  // namespace

bool Accesses::can_take(const isa::TypedStep& step, const StepGuess& guess) {
  if (step.opcode == isa::Opcode::load_scalars) {
    const auto& access = step.detail<isa::ScalarAccess>();
    return !access.in_buffer && !access.coherent && access.bytes >= 4 &&
           std::abs(access.offset) < kMostOffset;
  }
  const auto& how = step.detail<isa::Addressing>();
  if (!guess.pattern || how.enabled != isa::slot::kExec || how.sees_other_workgroups ||
      std::abs(how.offset) >= kMostOffset || (how.global_ignores_offset && how.offset != 0))
    return false;
  if (how.segment == isa::Segment::buffer && (how.wide_addresses || how.offset < 0)) return false;
  return llvm::all_of(guess.pattern->distances,
                      [&](i64 distance) { return distance % how.vector_scale == 0; });
}

bool Accesses::must_wait(const isa::TypedStep& step) const {
  return (step.opcode == isa::Opcode::load || step.opcode == isa::Opcode::load_scalars) &&
         llvm::any_of(stores_, [&](const Store& store) { return is_in_lds(store.step) == is_in_lds(step); });
}

void Accesses::require(Value* condition) {
  conditions_.require(builder_.CreateOr(condition, builder_.CreateIsNull(registers_.bits(isa::slot::kExec))));
}

/// What the row would hold at each group's origin. A distance counts `1 / scale`, or nothing if that is 0.
Parts Accesses::origins_in(const Parts& row, const Pattern& pattern, u32 scale) {
  const u32 width = builder_.width;
  const auto distances = [&](u32 part) -> Value* {
    llvm::SmallVector<u32, 16> steps;
    for (u32 lane = part * width; lane < (part + 1) * width; ++lane)
      steps.push_back(scale == 0 ? 0 : pattern.distances[lane] / static_cast<i32>(scale));
    if (llvm::all_equal(steps)) return builder_.getInt32(steps.front());
    return llvm::ConstantDataVector::get(builder_.getContext(), steps);
  };
  const Parts moved = builder_.by_part(
      [&](u32 part) { return builder_.combine(llvm::Instruction::Sub, row[part], distances(part)); });
  const Parts exec = registers_.exec();
  Parts origins;
  if (llvm::all_of(exec, [&](Value* part) { return part == builder_.getTrue(); }) && bit(pattern.lanes, 0) &&
      pattern.distances[0] == 0) {
    for (u32 lane = 0; lane < builder_.lanes; lane += pattern.group)
      origins.push_back(builder_.in_lane(row, lane));
  } else if (std::has_single_bit(pattern.lanes)) {
    return {builder_.in_lane(moved, std::countr_zero(pattern.lanes))};
  } else {
    Value* any = builder_.getInt32(0);
    for (u32 part = 0; part < builder_.parts; ++part) {
      if (field(pattern.lanes, part * width, width) != 0)
        any = builder_.combine(llvm::Instruction::Or, any,
                               builder_.choose(exec[part], moved[part], builder_.getInt32(0)));
    }
    origins = {any->getType()->isVectorTy() ? builder_.CreateOrReduce(any) : any};
  }
  for (u32 part = 0; part < builder_.parts; ++part) {
    if (field(pattern.lanes, part * width, width) == 0) continue;
    llvm::SmallVector<int, 16> leaders;
    for (u32 lane = 0; lane < width; ++lane)
      leaders.push_back(static_cast<int>(lane / pattern.group * pattern.group));
    Value* expected =
        pattern.group >= width ? origins[part * width / pattern.group] : builder_.pick({row[part]}, leaders);
    Value* difference = builder_.combine(llvm::Instruction::Xor, moved[part], expected);
    conditions_.require_zero(builder_.choose(exec[part], difference, builder_.getInt32(0)));
  }
  return origins;
}

Accesses::Origin Accesses::enter_window(Value* address, isa::Space space, isa::Direction direction) {
  const auto site = static_cast<u32>(sites_.size());
  sites_.push_back({space, direction});
  const auto member = [&](std::size_t place) { return static_cast<i64>(site * sizeof(Window) + place); };
  const auto load = [&](std::size_t place) {
    return builder_.load(builder_.getInt64Ty(), pointers_.windows, member(place));
  };
  // The check and the pointer must see one value, even if LLVM takes it to be undefined.
  address = builder_.CreateFreeze(address);
  Value* step = nullptr;
  if (space == isa::Space::global) {
    step = builder_.CreateMul(builder_.CreateSub(address, load(offsetof(Window, latest))),
                              builder_.getInt64(kRunsAhead));
    builder_.store(address, pointers_.windows, member(offsetof(Window, latest)));
  }
  Value* past_first = builder_.CreateSub(address, load(offsetof(Window, first)));
  Value* inside = builder_.CreateICmpULT(past_first, load(offsetof(Window, count)));
  Value* host = builder_.CreateIntToPtr(builder_.CreateAdd(address, load(offsetof(Window, to_host))),
                                        builder_.getPtrTy());
  return {site, builder_.CreateSelect(inside, host, pointers_.nothing), inside,
          step == nullptr ? nullptr : builder_.CreatePtrAdd(host, step)};
}

Accesses::Origins Accesses::find_origins(const isa::Addressing& how, isa::Direction direction,
                                         const Pattern& pattern) {
  const auto wide = [&](Value* word) { return builder_.CreateZExt(word, builder_.getInt64Ty()); };
  const bool in_buffer = how.segment == isa::Segment::buffer;
  const bool in_lds = how.segment == isa::Segment::lds;
  conditions_.require(builder_.CreateIsNull(builder_.CreateAnd(
      builder_.CreateZExt(registers_.bits(isa::slot::kExec), builder_.getInt64Ty()), ~pattern.lanes)));
  const Parts lows = origins_in(registers_.row(how.vector), pattern, how.vector_scale);
  const Parts highs =
      how.vector_is_wide ? origins_in(registers_.row(how.vector + builder_.lanes), pattern, 0) : Parts();
  if (in_buffer) {
    require(builder_.equal(builder_.CreateLShr(registers_.slot(how.descriptor + 1), 16),
                           builder_.getInt32(pattern.flags[0])));
    require(builder_.equal(registers_.slot(how.descriptor + 3), builder_.getInt32(pattern.flags[1])));
  }
  Origins origins;
  for (u32 group = 0; group < lows.size(); ++group) {
    Value* address = nullptr;
    Value* buffer_offset = nullptr;
    if (in_lds) {
      // What lies in the LDS is the same whether the sum wraps at 32 bits or not.
      address = builder_.CreateSExt(builder_.CreateAdd(lows[group], registers_.slot(how.scalar)),
                                    builder_.getInt64Ty());
    } else {
      // No lane's word may wrap, nor be negative where it has a sign.
      const auto [least, most] = extent_of(pattern, group);
      const i64 scale = how.vector_scale;
      const u64 end = how.wide_addresses && !how.vector_is_wide ? u64{1} << 31 : u64{1} << 32;
      require(builder_.CreateICmpULT(builder_.CreateAdd(wide(lows[group]), builder_.getInt64(least / scale)),
                                     builder_.getInt64(end - (most - least) / scale)));
      address = builder_.CreateMul(wide(lows[group]), builder_.getInt64(scale));
      if (how.vector_is_wide)
        address = builder_.CreateOr(address, builder_.CreateShl(wide(highs[group]), 32));
      if (in_buffer) address = buffer_offset = builder_.CreateAdd(address, wide(registers_.slot(how.scalar)));
      address = builder_.CreateAdd(
          address, in_buffer ? builder_.CreateAnd(registers_.pair(how.descriptor), low_bits(48))
                             : registers_.pair(how.scalar));
    }
    Origin& origin =
        origins.emplace_back(enter_window(address, in_lds ? isa::Space::lds : isa::Space::global, direction));
    require(origin.is_inside);
    origin.in_buffer = buffer_offset;
  }
  return origins;
}

/// Accesses that differ only in their constant offset share their origins.
Accesses::Origins Accesses::locate(const isa::TypedStep& step, const Pattern& pattern) {
  const auto& how = step.detail<isa::Addressing>();
  const bool in_buffer = how.segment == isa::Segment::buffer;
  const isa::Direction direction =
      step.opcode == isa::Opcode::load ? isa::Direction::load : isa::Direction::store;
  std::vector<Value*> sources;
  llvm::append_range(sources, registers_.row(how.vector));
  if (how.vector_is_wide) llvm::append_range(sources, registers_.row(how.vector + builder_.lanes));
  sources.push_back(registers_.slot(how.scalar));
  if (!in_buffer && !is_in_lds(step)) sources.push_back(registers_.slot(how.scalar + 1));
  for (u32 word = 0; word < 4 && in_buffer; ++word) sources.push_back(registers_.slot(how.descriptor + word));
  Origins& origins = located_[{
      sources, pattern, {static_cast<u32>(how.segment), static_cast<u32>(direction), how.vector_scale}}];
  if (origins.empty()) origins = find_origins(how, direction, pattern);
  for (u32 group = 0; group < origins.size() && in_buffer; ++group) {
    Value* end = builder_.CreateAdd(origins[group].in_buffer,
                                    builder_.getInt64(extent_of(pattern, group)[1] + how.offset + step.a));
    require(builder_.CreateICmpULE(
        end, builder_.CreateZExt(registers_.slot(how.descriptor + 2), builder_.getInt64Ty())));
  }
  return origins;
}

/// Every access to memory comes through here, so its site's window allows for it.
Value* Accesses::pointer_to(const Origin& origin, i64 distance, u32 bytes) {
  Site& site = sites_[origin.site];
  site.low = std::min(site.low, distance);
  site.high = std::max(site.high, distance + bytes);
  if (origin.ahead != nullptr &&
      prefetched_.emplace(origin.site, llvm::divideFloorSigned(distance, kLineBytes)).second) {
    // For a read, into all levels of the cache, of data.
    builder_.CreateIntrinsic(builder_.getVoidTy(), llvm::Intrinsic::prefetch,
                             {builder_.offset(origin.ahead, distance), builder_.getInt32(0),
                              builder_.getInt32(3), builder_.getInt32(1)});
  }
  return builder_.offset(origin.pointer, distance);
}

Value* Accesses::read(const Origin& origin, i64 distance, llvm::Type* type) {
  Value*& value = read_[{origin.site, distance, type}];
  if (value == nullptr)
    value = builder_.load(type, pointer_to(origin, distance, type->getPrimitiveSizeInBits() / 8), 0);
  return value;
}

/// Gives each of the lanes' elements. It loads pieces of one length that cover them, and shuffles those.
Parts Accesses::load_part(const isa::TypedStep& step, const Pattern& pattern, const Origins& origins,
                          u32 part) {
  const Elements elements(step);
  const i64 offset = step.detail<isa::Addressing>().offset;
  const u32 first_lane = part * builder_.width;
  const u64 lanes = pattern.lanes & low_bits(builder_.width) << first_lane;
  llvm::Type* type = builder_.getIntNTy(elements.bytes * 8);
  if (lanes == 0) return Parts(elements.count, llvm::Constant::getNullValue(type));
  const auto place_of = [&](u32 lane, u32 element) {
    return Piece{lane / pattern.group, pattern.distances[lane] + i64{element} * elements.bytes};
  };
  std::set<Piece> needed;
  for (u32 element = 0; element < elements.count; ++element)
    for_each_bit(lanes, [&](u32 lane) { needed.insert(place_of(lane, element)); });
  Parts loaded;
  const auto is_like_first = [&](u32 lane) {
    return !bit(lanes, lane) || place_of(lane, 0) == *needed.begin();
  };
  if (llvm::all_of(llvm::seq(first_lane, first_lane + builder_.width), is_like_first)) {
    for (const Piece& place : needed)
      loaded.push_back(read(origins[place.origin], offset + place.distance, type));
    return loaded;
  }

  const u32 most = builder_.width * 4 / elements.bytes;
  std::vector<Piece> pieces;
  u32 length = 0;
  std::size_t least_cost = ~std::size_t{0};
  for (u32 tried = 1; tried <= most; tried *= 2) {
    const i64 bytes = i64{tried} * elements.bytes;
    std::vector<Piece> cover;
    bool fits = true;
    for (const Piece& place : needed) {
      if (!cover.empty() && cover.back().origin == place.origin &&
          place.distance < cover.back().distance + bytes)
        continue;
      // A piece stays between the group's lanes, so that it does not run over the end of an allocation.
      const auto [low, high] = extent_of(pattern, place.origin);
      cover.push_back({place.origin, std::min(place.distance, high + step.a - bytes)});
      fits &= cover.back().distance >= low;
    }
    const std::size_t cost = cover.size() + llvm::divideCeil(cover.size() * tried, most) * elements.count;
    if (!fits || cost >= least_cost) continue;
    pieces = std::move(cover);
    length = tried;
    least_cost = cost;
  }

  const std::size_t per_vector = std::min<std::size_t>(most / length, std::bit_ceil(pieces.size()));
  llvm::SmallVector<Value*> vectors;
  for (std::size_t first = 0; first < pieces.size(); first += per_vector) {
    llvm::SmallVector<Value*> joined;
    Value* inserted = llvm::PoisonValue::get(llvm::FixedVectorType::get(type, per_vector));
    for (std::size_t index = 0; index < per_vector; ++index) {
      const Piece& piece = pieces[std::min(first + index, pieces.size() - 1)];
      joined.push_back(read(origins[piece.origin], offset + piece.distance,
                            length == 1 ? type : llvm::FixedVectorType::get(type, length)));
      if (length == 1) inserted = builder_.CreateInsertElement(inserted, joined.back(), index);
    }
    vectors.push_back(length == 1       ? inserted
                      : per_vector == 1 ? joined.front()
                                        : llvm::concatenateVectors(builder_, joined));
  }
  for (u32 element = 0; element < elements.count; ++element) {
    llvm::SmallVector<int, 16> picks(builder_.width, 0);
    for_each_bit(lanes, [&](u32 lane) {
      const Piece place = place_of(lane, element);
      const auto piece = std::ranges::upper_bound(pieces, place) - 1;
      picks[lane - first_lane] = static_cast<int>((piece - pieces.begin()) * length +
                                                  (place.distance - piece->distance) / elements.bytes);
    });
    loaded.push_back(builder_.pick(vectors, picks));
  }
  return loaded;
}

void Accesses::load(const isa::TypedStep& step, const Pattern& pattern) {
  const Origins origins = locate(step, pattern);
  const Parts exec = registers_.exec();
  std::vector<Parts> loaded;
  std::vector<Parts> rows(Elements(step).count);
  for (u32 part = 0; part < builder_.parts; ++part) {
    u32 like = 0;
    while (!lie_alike(pattern, like * builder_.width, part * builder_.width, builder_.width)) ++like;
    loaded.push_back(like != part ? loaded[like] : load_part(step, pattern, origins, part));
    for (const auto [word, value] : llvm::enumerate(loaded.back())) {
      Value* whole = builder_.CreateIntCast(value, value->getType()->getWithNewBitWidth(32), step.b != 0);
      rows[word].push_back(builder_.choose(exec[part], whole, builder_.getInt32(0)));
    }
  }
  for (u32 word = 0; word < rows.size(); ++word)
    registers_.set_row(step.d + word * builder_.lanes, rows[word]);
}

void Accesses::load_scalars(const isa::TypedStep& step) {
  constexpr u64 kAligned = ~u64{3};
  const auto& access = step.detail<isa::ScalarAccess>();
  const auto [found, is_new] =
      scalar_origins_.try_emplace({registers_.slot(step.a), registers_.slot(step.a + 1),
                                   registers_.slot(step.b), builder_.getInt32(access.scale)});
  Origin& origin = found->second;
  if (is_new) {
    Value* base = builder_.CreateAnd(registers_.pair(step.a), kAligned);
    Value* offset = builder_.CreateMul(builder_.CreateZExt(registers_.slot(step.b), builder_.getInt64Ty()),
                                       builder_.getInt64(access.scale));
    origin = enter_window(builder_.CreateAdd(base, builder_.CreateAnd(offset, kAligned)), isa::Space::global,
                          isa::Direction::load);
    conditions_.require(origin.is_inside);
    origin.ahead = nullptr;
  }
  for (u32 word = 0; word < access.bytes / 4; ++word) {
    registers_.set_slot(step.d + word, read(origin, static_cast<i64>(access.offset & kAligned) + word * 4,
                                            builder_.getInt32Ty()));
  }
}

void Accesses::store(const isa::TypedStep& step, const Pattern& pattern) {
  Store& store = stores_.emplace_back(Store{step, &pattern, locate(step, pattern), {}, registers_.exec()});
  for (u32 word = 0; word < Elements(step).count; ++word)
    store.rows.append(registers_.row(step.d + word * builder_.lanes));
}

/// Stores each run of consecutive elements in as few pieces as it can.
void Accesses::write_group(const Store& store, u32 group) {
  const Elements elements(store.step);
  const i64 offset = store.step.detail<isa::Addressing>().offset;
  const auto lanes = static_cast<int>(builder_.lanes);
  const bool all_active = llvm::all_of(store.exec, [&](Value* part) { return part == builder_.getTrue(); });
  // Each piece is a distance and a length, and has the next of `picks`. The highest active lane is to win.
  std::vector<std::pair<i64, u32>> pieces;
  std::vector<int> picks;
  std::map<i64, int> by_distance;
  const auto cut_pieces = [&] {
    for (auto next = by_distance.begin(); next != by_distance.end();) {
      u32 run = 1;
      while (run < builder_.width && by_distance.contains(next->first + i64{run} * elements.bytes)) ++run;
      pieces.emplace_back(next->first, std::bit_floor(run));
      for (u32 left = pieces.back().second; left != 0; --left) picks.push_back(next++->second);
    }
    by_distance.clear();
  };
  const bool in_turn = !all_active && lanes_overlap(*store.pattern, store.step.a);
  for_each_bit(members_of(*store.pattern, group), [&](u32 lane) {
    for (u32 word = 0; word < elements.count; ++word)
      by_distance[store.pattern->distances[lane] + i64{word} * 4] = static_cast<int>(word * lanes + lane);
    if (in_turn) cut_pieces();
  });
  cut_pieces();

  // One shuffle of the rows serves as many pieces as fit a vector.
  llvm::ArrayRef<int> rest = picks;
  Value* shuffled = nullptr;
  u32 used = builder_.width;
  for (const auto& [distance, length] : pieces) {
    const llvm::ArrayRef<int> own = rest.take_front(length);
    if (used + length > builder_.width) {
      llvm::SmallVector<int, 16> next(rest.take_front(builder_.width));
      next.resize(builder_.width, kAnyElement);
      shuffled = builder_.pick(store.rows, next);
      used = 0;
    }
    Value* value = length == 1
                       ? builder_.CreateExtractElement(shuffled, used)
                       : builder_.CreateShuffleVector(shuffled, llvm::createSequentialMask(used, length, 0));
    value = builder_.CreateTrunc(value, value->getType()->getWithNewBitWidth(elements.bytes * 8));
    used += length;
    rest = rest.drop_front(length);
    Value* pointer = pointer_to(store.origins[group], offset + distance, length * elements.bytes);
    llvm::SmallVector<int, 16> owners;
    for (const int pick : own) owners.push_back(pick % lanes);
    if (all_active) {
      builder_.store(value, pointer, 0);
    } else if (llvm::all_equal(owners)) {
      builder_.store(
          value,
          builder_.CreateSelect(builder_.in_lane(store.exec, owners.front()), pointer, pointers_.dropped), 0);
    } else {
      builder_.CreateMaskedStore(value, pointer, llvm::Align(1), builder_.pick(store.exec, owners));
    }
  }
}

void Accesses::write_back() {
  for (const Store& store : stores_) {
    for (u32 group = 0; group < store.origins.size(); ++group) write_group(store, group);
  }
}

}  // namespace gfxsim::jit
