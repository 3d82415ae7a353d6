#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Demangle/Demangle.h>
#include <tbb/parallel_for.h>

#include <fstream>

#include "sim/check/lint/lint.h"
#include "sim/cli/check_options.h"
#include "sim/cli/option_values.h"
#include "sim/code/bundle.h"
#include "sim/report/findings.h"
#include "sim/support/text.h"

namespace gfxsim::cli {
namespace {

struct LintedFile {
  fs::path path;
  bool is_named = false;  // by the user, and not just found in a folder
};

/// A kernel's result, without its code.
struct LintedKernel {
  std::string name;
  std::string file;
  std::string target;
  u64 instructions = 0;
  std::vector<Finding> findings;
  std::set<std::string> unsupported;
};

bool may_hold_code(const fs::path& path) {
  if (is_source(path)) return true;
  std::string start(32, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("\177ELF") || is_container(start);
}

std::vector<LintedFile> files_to_lint(const std::vector<std::string>& words) {
  if (words.empty())
    throw InputError("name a source, a code object, a library, a program or a folder to lint");
  std::vector<LintedFile> files;
  for (const std::string& word : words) {
    if (!fs::is_directory(word)) {
      files.push_back({word, true});
      continue;
    }
    // A library's links would count it several times.
    std::map<fs::path, fs::path> found;
    std::set<fs::path> sorted(fs::recursive_directory_iterator(word), {});
    for (const fs::path& path : sorted) {
      if (fs::is_regular_file(path) && may_hold_code(path) && found.emplace(fs::canonical(path), path).second)
        files.push_back({path});
    }
  }
  return files;
}

/// Those with that name; or else the one with that number; or else those whose names hold the word.
void keep_chosen(std::vector<LoadedKernel>& kernels, const std::string& word) {
  const auto has_name = [&](const LoadedKernel& each) { return each.kernel->name == word; };
  if (std::ranges::any_of(kernels, has_name)) {
    std::erase_if(kernels, std::not_fn(has_name));
  } else if (const auto number = to_number<std::size_t>(word)) {
    kernels = *number < kernels.size() ? std::vector{kernels[*number]} : std::vector<LoadedKernel>();
  } else {
    std::erase_if(kernels, [&](const LoadedKernel& each) {
      return !mentions(each.kernel->name, word) && !mentions(llvm::demangle(each.kernel->name), word);
    });
  }
}

std::vector<LintedKernel> lint_file(const LintedFile& file, const Request& request,
                                    const CheckOptions& checks) {
  std::vector<LoadedKernel> kernels;
  try {
    kernels = load_kernels(file.path, request.target, {request.settings});
  } catch (const WrongTarget&) {
    if (file.is_named) throw;
  } catch (const NoKernels&) {
    if (file.is_named) throw;
  }
  if (!request.kernel.empty()) keep_chosen(kernels, request.kernel);
  std::vector<LintedKernel> linted;
  for (lint::KernelResult& result : lint::lint_kernels(kernels, checks)) {
    linted.push_back({result.kernel.kernel->name, file.path.string(), result.kernel.object->target().text(),
                      result.instructions, std::move(result.findings), std::move(result.unsupported)});
  }
  return linted;
}

std::vector<LintedKernel> lint_files(const po::variables_map& options) {
  const Request request = read_request(options);
  const CheckOptions checks = read_check_options(options);
  const std::vector<std::string> words = texts_of(options, "words");
  const std::vector<LintedFile> files = files_to_lint(words);
  std::vector<std::vector<LintedKernel>> by_file(files.size());
  std::vector<std::exception_ptr> failures(files.size());
  with_threads(read_threads(options), [&] {
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t index) {
      try {
        // A thread that waits for one file's kernels must not load another file meanwhile.
        tbb::this_task_arena::isolate([&] { by_file[index] = lint_file(files[index], request, checks); });
      } catch (const std::runtime_error&) {
        failures[index] = std::current_exception();
      }
    });
  });
  std::vector<LintedKernel> all;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (failures[index]) std::rethrow_exception(failures[index]);
    std::ranges::move(by_file[index], std::back_inserter(all));
  }
  if (all.empty()) {
    throw InputError(fmt::format("{}: there is no kernel{}{}", fmt::join(words, ", "),
                                 request.kernel.empty() ? "" : " '" + request.kernel + "'",
                                 request.target ? " for " + request.target->text() : ""));
  }
  return all;
}

/// A library's kernels mostly have the same notes, so only the first kernel with notes of a rule shows them.
std::string describe_kernels(std::span<const LintedKernel> kernels) {
  std::string text;
  std::map<std::string, const LintedKernel*> noted_in;
  u64 left_out = 0;
  for (const LintedKernel& kernel : kernels) {
    std::vector<Finding> shown;
    for (const Finding& finding : kernel.findings) {
      if (finding.suppressed) continue;
      if (finding.is_error() || noted_in.emplace(finding.rule, &kernel).first->second == &kernel) {
        shown.push_back(finding);
      } else {
        ++left_out;
      }
    }
    if (!shown.empty())
      text += fmt::format("{}: {} ({}){}", kernel.file, readable_name(kernel.name), kernel.target,
                          findings_text(shown));
  }
  if (left_out != 0)
    text += fmt::format("Other kernels have {} more such notes, which --json and --sarif list.\n", left_out);
  return text;
}

void lint_command(const po::variables_map& options, Report& report) {
  std::vector<LintedKernel> kernels = lint_files(options);
  report.text = describe_kernels(kernels);
  std::vector<Finding>& findings = report.figures.findings;
  std::map<std::string, std::string> unsupported;  // with the first kernel that has it
  for (LintedKernel& kernel : kernels) {
    report.details["kernels"].push_back(
        {{"name", kernel.name},
         {"file", kernel.file},
         {"target", kernel.target},
         {"instructions", kernel.instructions},
         {"errors", std::ranges::count_if(kernel.findings, &Finding::is_error)},
         {"unsupported", kernel.unsupported}});
    std::ranges::move(kernel.findings, std::back_inserter(findings));
    for (const std::string& gap : kernel.unsupported) unsupported.emplace(gap, kernel.name);
  }
  report.details["findings"] = findings_json(findings);
  report.message = fmt::format("lint found {} in {} kernel{}", findings_summary(findings), kernels.size(),
                               kernels.size() == 1 ? "" : "s");
  for (const auto& [gap, kernel] : unsupported)
    report.message +=
        fmt::format("\n  {}, so a path of {} was not followed past it", gap, readable_name(kernel));
  report.status = std::ranges::any_of(findings, &Finding::is_error) ? Status::fail
                  : unsupported.empty()                             ? Status::pass
                                                                    : Status::unsupported;
  write_finding_files(options, findings, kernels.front().file);
}

void add_lint_options(po::options_description& options) {
  options.add_options()("target", text("T"),
                        "lint only the code for this GPU; a source file needs this option")(
      "kernel", text("NAME"), "lint only the kernels with this name, this part of a name, or this number")(
      "set", texts("NAME=VALUE"), "define a macro when compiling sources");
  add_check_options(options);
  add_threads_option(options);
}

const Registration kLint({"lint", "FILE|DIR...",
                          "find missing waits and hazards on every path, without running the kernel",
                          "gfxsim lint ./gemm_test --target gfx942 --sarif lint.sarif", add_lint_options,
                          lint_command, true});

}  // namespace
}  // namespace gfxsim::cli
