// Follows bytes that a workgroup stored back through the last writer of each operand.
#pragma once

#include "sim/debug/history.h"
#include "sim/launch/buffers.h"

namespace gfxsim::debug {

struct Place {
  u64 pc = 0;
  std::string instruction;
  std::string source;
};

/// One instruction of the code, however often it took part. Steps are numbered from 1, the latest first.
struct Step {
  struct Input {
    std::string operand;
    std::set<u32> steps;
    std::set<std::string> origins;  // where no step wrote it
  };

  Place place;
  u64 times = 0;
  bool is_data = false;  // and not only part of an address or a mask
  // Of the last time.
  u32 wave = 0;
  u32 lane = 0;
  std::string value;
  std::vector<Input> inputs;
};

struct Suspect {
  Place place;
  std::string reason;
  bool only_on_hardware = false;  // a hazard, which cannot have changed this run
};

struct Provenance {
  std::vector<Step> steps;
  std::vector<Suspect> suspects;
};

Provenance trace_back(const History& history, const Dispatch& dispatch, const std::list<Buffer>& buffers,
                      u64 address, u32 bytes);

}  // namespace gfxsim::debug
