// The part of the program's checks that puts their findings into words.
#include <fmt/format.h>
#include <llvm/ADT/Hashing.h>

#include "sim/check/findings.h"
#include "sim/hip/runtime/program_checks.h"

namespace gfxsim::hip {
namespace {

const char* verb_of(check::Touch touch) {
  return touch >= check::Touch::atomic ? "updates" : is_write(touch) ? "writes" : "reads";
}

std::string byte_text(const Memory& memory, u64 address) {
  const auto place = memory.place_of(address);
  return place ? fmt::format("byte {} of {}", place->offset, place->buffer) : "a byte of pageable memory";
}

std::optional<CodePlace> place_of(const Party& party) {
  if (party.instruction == nullptr) return std::nullopt;
  Program& program = *party.action->program;
  Finding carrier{.place = CodePlace{party.instruction->pc - program.base(), party.instruction->text}};
  program.facts().get<check::FindingSources>().complete({&carrier, 1});
  return carrier.place;
}

/// `subject` is what the message is about.
void name_parties(Finding& finding, const Party& subject, const Party& other, const Memory& memory) {
  const Party& first = subject.instruction != nullptr ? subject : other;
  if (first.instruction != nullptr) finding.kernel = first.action->program->kernel().kernel->name;
  finding.place = place_of(first);
  if (&first == &subject) finding.other = place_of(other);
  if (finding.other)
    finding.other_role = fmt::format("{} {} it at", other.action->name(), verb_of(other.touch));
  finding.calls = {subject.action->describe("in", memory), other.action->describe("and", memory)};
}

}  // namespace

bool ProgramChecks::is_new(std::string_view rule, const Action& one, const Action& other) {
  const auto identity = [](const Action& action) -> u64 {
    return llvm::hash_combine(action.call.stack->hash, action.program ? action.program->serial() : 0);
  };
  const std::scoped_lock lock(mutex_);
  return reported_
      .insert(llvm::hash_combine(std::hash<std::string_view>()(rule), identity(one) + identity(other)))
      .second;
}

void ProgramChecks::report(const check::Rule& rule, const Race& race) {
  if (!is_new(rule.name(), *race.found.action, *race.added.action)) return;
  // The same two may have run in either order.
  const bool swaps =
      rule == check::kUnorderedStreams && race.added.action->number < race.found.action->number;
  const Party& subject = swaps ? race.found : race.added;
  const Party& other = swaps ? race.added : race.found;
  const std::string what = fmt::format("{} {} {}", subject.action->name(),
                                       rule == check::kFreedInUse ? "releases" : verb_of(subject.touch),
                                       byte_text(memory_, race.address));
  constexpr const char* kWaitForEvent =
      "record an event after the first, and give it to `hipStreamWaitEvent` before the second";
  Finding finding;
  if (rule == check::kUseAfterFree) {
    finding = rule.finding(what + ", which has been freed", "free it after its last use");
  } else if (rule == check::kUsedBeforeAllocation) {
    finding = rule.finding(what + ", and nothing orders that after its allocation", kWaitForEvent);
  } else {
    finding = rule.finding(
        fmt::format("{}, which {} {}, and nothing orders the two", what, other.action->name(),
                    verb_of(other.touch)),
        subject.action->stream.empty()
            ? "wait for that work first; this call waits only for some of the streams"
            : fmt::format("put both on one stream, or {}. In a graph, add a dependency", kWaitForEvent));
  }
  name_parties(finding, subject, other, memory_);
  launcher_.report(std::move(finding));
}

void ProgramChecks::report_host_races() {
  if (!watch_.has_races()) return;
  std::unique_lock lock(mutex_);
  const std::vector<HostRace> races = watch_.take_races();
  lock.unlock();
  for (const auto& [device, touch, address, stack] : races) {
    const auto host =
        std::make_shared<const Action>(Action{{"the host's code", std::make_shared<CallStack>(stack)}});
    if (!is_new(check::kHostDoesNotWait.name(), *host, *device.action)) continue;
    Finding finding = check::kHostDoesNotWait.finding(
        fmt::format("the host {} {}, which {} {}, and has not waited for that", verb_of(touch),
                    byte_text(memory_, address), device.action->name(), verb_of(device.touch)),
        "wait first, with `hipStreamSynchronize` for that stream or `hipEventSynchronize` for a later event "
        "of it");
    name_parties(finding, {host, touch}, device, memory_);
    launcher_.report(std::move(finding));
  }
}

void ProgramChecks::report_freed_pointer(const std::string& message) {
  const Action action{current_call()};
  if (!is_new(check::kUseAfterFree.name(), action, action)) return;
  Finding finding = check::kUseAfterFree.finding(message, "free it after its last use");
  finding.calls = {action.describe("in", memory_)};
  launcher_.report(std::move(finding));
}

void ProgramChecks::report_leaks() {
  constexpr std::size_t kMostCalls = 20;
  struct Leak {
    Memory::Block first;
    u64 count = 0;
    u64 bytes = 0;
  };
  std::vector<Leak> leaks;
  for (const Memory::Block& block : memory_.unfreed()) {
    auto leak = std::ranges::find(leaks, block.call.stack->hash,
                                  [](const Leak& each) { return each.first.call.stack->hash; });
    if (leak == leaks.end() && leaks.size() == kMostCalls) continue;
    if (leak == leaks.end()) leak = leaks.insert(leak, {block});
    ++leak->count;
    leak->bytes += block.allocation->bytes().size();
  }
  for (const auto& [first, count, bytes] : leaks) {
    const std::string& name = first.allocation->region().name;
    Finding finding =
        check::kLeak.finding(count == 1 ? fmt::format("{}, of {} bytes, is never freed", name, bytes)
                                        : fmt::format("{} and {} more, of {} bytes in all, are never freed",
                                                      name, count - 1, bytes));
    finding.count = count;
    finding.calls = {Action{first.call}.describe("allocated by", memory_)};
    launcher_.report(std::move(finding));
  }
}

}  // namespace gfxsim::hip
