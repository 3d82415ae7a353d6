// What the debugging tools see.
#pragma once

#include <map>
#include <set>

#include "sim/code/kernel.h"
#include "sim/support/files.h"

namespace gfxsim::debug {

struct Place {
  u64 pc = 0;
  std::string instruction;
  std::string source;
};

struct WaveLog {
  static constexpr std::size_t kMostBytes = std::size_t{64} << 20;

  struct Entry {
    Place place;
    std::vector<std::string> effects;
  };

  std::string kernel;
  Dim3 workgroup;
  u64 wave = 0;
  std::vector<Entry> entries;
  std::size_t bytes = 0;
  u64 left_out = 0;
};

struct Dump {
  /// What one wave had before the instruction ran.
  struct Wave {
    u64 pc = 0;
    std::string instruction;
    std::vector<u32> sgprs;
    std::vector<u32> vgprs;
    std::vector<u32> agprs;
    std::vector<std::byte> lds;
  };

  std::string at;
  fs::path folder;
  u64 number = 0;
  Dim3 workgroup{};
  std::string kernel;
  u32 lanes = 0;
  std::map<u32, Wave> waves;

  fs::path file_for(u32 wave, const std::string& part) const {
    return folder / ("wave" + std::to_string(wave) + "_" + part + ".npy");
  }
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

/// How one workgroup came to store some bytes.
struct Provenance {
  std::string kernel;
  Dim3 workgroup{};
  std::vector<Step> steps;
  std::vector<Suspect> suspects;
  /// For each tensor, the elements whose values went into it.
  std::vector<std::string> sources;
};

/// Some bytes that a user asks about.
struct Element {
  std::string option;  // as it was given
  std::string name;    // such as "d[3, 5]"
  std::string buffer;
  u64 offset = 0;
  u32 bytes = 0;
};

struct Explanation {
  Element element;
  /// Of the last workgroups that stored to it.
  std::vector<Provenance> stores;
  u64 writers = 0;
  // These are for a caller that knows what the element should be.
  std::string verdict;  // such as " is 3, and should be 4"
  bool is_right = false;
};

struct Results {
  std::vector<WaveLog> logs;
  std::vector<Dump> dumps;
  std::vector<Explanation> explanations;
  /// What was asked for and could not be given.
  std::vector<std::string> failures;
};

}  // namespace gfxsim::debug
