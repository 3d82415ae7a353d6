#include "sim/hip/session.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/xxhash.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/support/installation.h"
#include "sim/support/text.h"

namespace gfxsim::hip {
namespace {

using Json = nlohmann::ordered_json;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Calls `visit` with each setting, and the variable that carries it.
template <class Values, class Visit>
void for_each_setting(Values& settings, Visit visit) {
  visit(settings.target, "GFXSIM_TARGET");
  visit(settings.device, "GFXSIM_EXEC_DEVICE");
  visit(settings.gpus, "GFXSIM_EXEC_GPUS");
  visit(settings.check, "GFXSIM_EXEC_CHECK");
  visit(settings.time, "GFXSIM_EXEC_TIME");
  visit(settings.exact_numerics, "GFXSIM_EXEC_EXACT");
  visit(settings.lockstep, "GFXSIM_EXEC_LOCKSTEP");
  visit(settings.checks, "GFXSIM_EXEC_CHECKS");
  visit(settings.suppressions, "GFXSIM_EXEC_SUPPRESS");
  visit(settings.debugging.is_late, "GFXSIM_EXEC_LATE");
  visit(settings.debugging.log_waves, "GFXSIM_EXEC_LOG_WAVES");
  visit(settings.debugging.dump_at, "GFXSIM_EXEC_DUMP_AT");
  visit(settings.debugging.dump_folder, "GFXSIM_EXEC_DUMP_FOLDER");
  visit(settings.debugging.dump_workgroup, "GFXSIM_EXEC_DUMP_WORKGROUP");
  visit(settings.debugging.dump_visit, "GFXSIM_EXEC_DUMP_VISIT");
  visit(settings.debugging.explain, "GFXSIM_EXEC_EXPLAIN");
  visit(settings.capture, "GFXSIM_EXEC_CAPTURE");
  visit(settings.only, "GFXSIM_EXEC_ONLY");
  visit(settings.most_captures, "GFXSIM_EXEC_CAPTURES");
  visit(settings.captures_only_failures, "GFXSIM_EXEC_CAPTURE_FAILING");
  visit(settings.threads, "GFXSIM_EXEC_THREADS");
  visit(settings.most_instructions, "GFXSIM_EXEC_INSTRUCTIONS");
  visit(settings.journal, "GFXSIM_EXEC_JOURNAL");
}

template <class Visit>
void for_each_field(ProgramCall& call, Visit visit) {
  std::apply([&](auto&... fields) { (visit(fields), ...); },
             std::tie(call.role, call.name, call.stream, call.stack, call.launch, call.kernel, call.grid,
                      call.block, call.arguments));
}

/// Calls `visit` with each of a finding's fields, in the order in which the journal lists them.
template <class Visit>
void for_each_field(Finding& finding, Visit visit) {
  const auto if_present = [&](auto& optional, auto visit_value) {
    bool is_present = optional.has_value();
    visit(is_present);
    if (is_present) visit_value(optional ? *optional : optional.emplace());
  };
  const auto visit_all = [&](auto&... fields) { (visit(fields), ...); };
  visit_all(finding.kind, finding.severity, finding.rule, finding.kernel, finding.message, finding.fix,
            finding.other_role, finding.count, finding.suppressed);
  for (auto* place : {&finding.place, &finding.other})
    if_present(*place, [&](CodePlace& at) { visit_all(at.pc, at.instruction, at.source, at.callers); });
  if_present(finding.workgroup, visit);
  if_present(finding.wave, visit);
  if_present(finding.lane, visit);
  std::size_t calls = finding.calls.size();
  visit(calls);
  finding.calls.resize(calls);
  for (ProgramCall& call : finding.calls) for_each_field(call, visit);
}

template <class Record>
Json fields_of(Record& record) {
  Json fields;
  for_each_field(record, [&](const auto& field) { fields.push_back(field); });
  return fields;
}

template <class Record>
std::vector<Record> records_in(const Json& notes, const char* kind) {
  std::vector<Record> records;
  for (const Json& fields : notes.value(kind, Json::array())) {
    std::size_t next = 0;
    for_each_field(records.emplace_back(), [&](auto& field) { fields.at(next++).get_to(field); });
  }
  return records;
}

}  // namespace

fs::path runtime_folder() { return installation().hip_folder; }

bool Settings::chooses(const std::string& kernel) const {
  return mentions(kernel, only) || mentions(readable_name(kernel), only);
}

Settings Settings::from_environment() {
  Settings settings;
  for_each_setting(settings, []<class T>(T& value, const char* name) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = variable(name);
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      std::istringstream lines(variable(name));
      for (std::string line; std::getline(lines, line);) value.push_back(line);
    } else {
      std::istringstream(variable(name)) >> value;
    }
  });
  settings.gpus = std::clamp(settings.gpus, 1U, kMostGpus);
  return settings;
}

std::map<std::string, std::string> Settings::environment() const {
  std::map<std::string, std::string> variables;
  for_each_setting(*this, [&]<class T>(const T& value, const char* name) {
    if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      variables[name] = fmt::to_string(fmt::join(value, "\n"));
    } else {
      variables[name] = (std::ostringstream() << value).str();
    }
  });
  const auto prepend = [&](const char* name, const fs::path& entry) {
    variables[name] = entry.string() + (variable(name).empty() ? "" : ":" + variable(name));
  };
  // The first is for programs that look for the file themselves, the second for those that name its folder.
  prepend("LD_LIBRARY_PATH", runtime_folder());
  prepend("LD_AUDIT", runtime_folder() / "libgfxsim_redirect.so");
  if (time) variables["LD_AUDIT"] += ":" + (runtime_folder() / "libgfxsim_clock.so").string();
  if (check) variables["LD_AUDIT"] += ":" + (runtime_folder() / "libgfxsim_watch.so").string();
  return variables;
}

Journal::Journal(const std::string& path) {
  // A process that outlives `gfxsim exec` has nobody to tell.
  if (const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC); file >= 0) file_.emplace(file);
}

void Journal::append(const std::string& line) const {
  if (file_) std::ignore = write(file_->number(), line.data(), line.size());
}

u64 Journal::add_kernel(const std::string& name) {
  const u64 key = llvm::xxh3_64bits(name);
  add_note("names", {key, name});
  return key;
}

void Journal::add_launch(u64 kernel, const Usage& usage) {
  append(fmt::format("launch {} {} {} {} {}\n", kernel, usage.workgroups, usage.wave_instructions,
                     usage.sim_nanoseconds, usage.predicted_nanoseconds));
}

void Journal::add_finding(Finding finding) { add_note("findings", fields_of(finding)); }

void Journal::add_stopped_launch(ProgramCall launch) { add_note("stopped", fields_of(launch)); }

void Journal::add_input(const fs::path& file) {
  // A library registers hundreds of bundles in a row.
  if (std::exchange(last_input_, file) == file) return;
  std::error_code ignored;
  add_note("inputs", fs::canonical(file, ignored).string());
}

void Journal::add_note(const std::string& kind, const Json& note) {
  append(kind + " " + note.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::vector<KernelUsage> read_journal(const fs::path& path, Json& notes) {
  std::vector<KernelUsage> kernels;
  std::map<u64, std::size_t> places;
  const auto kernel_of = [&](u64 key) -> KernelUsage& {
    const auto [place, is_new] = places.try_emplace(key, kernels.size());
    return is_new ? kernels.emplace_back() : kernels[place->second];
  };
  std::ifstream file(path);
  for (std::string kind, rest; file >> kind;) {
    u64 key = 0;
    if (Usage one; kind == "launch" && file >> key >> one.workgroups >> one.wave_instructions >>
                                           one.sim_nanoseconds >> one.predicted_nanoseconds) {
      KernelUsage& kernel = kernel_of(key);
      ++kernel.launches;
      kernel.workgroups += one.workgroups;
      kernel.wave_instructions += one.wave_instructions;
      kernel.sim_nanoseconds += one.sim_nanoseconds;
      kernel.predicted_nanoseconds += one.predicted_nanoseconds;
    } else if (std::getline(file, rest) && Json::accept(rest)) {
      const Json note = Json::parse(rest);
      if (kind == "names") {
        kernel_of(note.at(0)).name = note.at(1);
      } else {
        notes[kind].push_back(note);
      }
    }
  }
  return kernels;
}

std::vector<Finding> findings_in(const Json& notes) { return records_in<Finding>(notes, "findings"); }

std::vector<ProgramCall> stopped_launches_in(const Json& notes) {
  return records_in<ProgramCall>(notes, "stopped");
}

}  // namespace gfxsim::hip
