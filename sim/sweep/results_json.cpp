#include "sim/sweep/results_json.h"

#include "sim/support/spelling.h"
#include "sim/sweep/plan.h"

namespace gfxsim::sweep {
namespace {

constexpr auto kStatuses = std::array{CaseStatus::pass, CaseStatus::fail, CaseStatus::rejected,
                                      CaseStatus::skip, CaseStatus::planned};

template <class Value>
void read_if_there(const Json& json, const char* key, Value& value) {
  if (json.contains(key)) json.at(key).get_to(value);
}

Results read_whole(const Json& json) {
  const Json& sweep = json.at("sweep");
  Results results{.file = sweep.at("file"),
                  .format = sweep.at("format"),
                  .digest = sweep.at("digest"),
                  .total = sweep.at("total"),
                  .shard = {sweep.at("shard").at("index"), sweep.at("shard").at("count")},
                  .strict = sweep.at("strict"),
                  .timed = sweep.at("timed"),
                  .dry_run = sweep.at("dry_run")};
  const Shard& shard = results.shard;
  if (results.total > kMostCases || shard.count > kMostCases || shard.index == 0 || shard.index > shard.count)
    throw std::invalid_argument("its counts are out of range");
  if (results.dry_run) throw std::invalid_argument("it is of a dry run");
  json.at("notes").get_to(results.remarks.notes);
  json.at("not_honoured").get_to(results.remarks.not_honoured);
  read_if_there(json, "global_parameters", results.remarks.global_parameters);
  for (const Json& each : json.at("cases")) results.cases.push_back(read_result(each));
  return results;
}

}  // namespace

Json as_json(const Result& result) {
  Json json = {{"index", result.index},
               {"status", name_of(result.status)},
               {"message", result.message},
               {"target", result.target},
               {"kernel", result.kernel},
               {"params", Json::object()},
               {"problem", result.problem},
               {"m", result.m},
               {"n", result.n},
               {"k", result.k},
               {"batch", result.batch}};
  for (const auto& [name, value] : result.params) json["params"][name] = value;
  if (result.unusable) json["unusable"] = true;
  if (!result.source.empty()) json["source"] = result.source;
  if (!result.tags.empty()) json["tags"] = result.tags;
  if (const auto& validation = result.validation) {
    json["validation"] = {{"mismatches", validation->mismatches},
                          {"max_error", validation->max_error},
                          {"checked", validation->checked}};
    if (!validation->reduced.empty()) json["validation"]["reduced"] = validation->reduced;
  }
  for (const CaseFinding& each : result.findings) {
    json["findings"].push_back({{"kind", each.kind},
                                {"severity", each.severity},
                                {"pc", each.pc},
                                {"instruction", each.instruction},
                                {"source", each.source},
                                {"message", each.message}});
  }
  if (const auto& timing = result.timing) {
    json["timing"] = {{"device", timing->device},
                      {"us", timing->us},
                      {"cycles", timing->cycles},
                      {"bound", timing->bound},
                      {"tflops", result.tflops()}};
    if (timing->interval_us) json["timing"]["interval_us"] = *timing->interval_us;
  }
  if (result.rank != 0) json["rank"] = result.rank;
  if (result.tied_rank != 0) json["tied_rank"] = result.tied_rank;
  if (!result.regression.empty()) json["regression"] = result.regression;
  if (result.known_failure) json["known_failure"] = true;
  if (!result.command.empty()) json["command"] = result.command;
  return json;
}

Json as_json(const Results& results) {
  Json json = {{"sweep",
                {{"file", results.file},
                 {"format", results.format},
                 {"digest", results.digest},
                 {"total", results.total},
                 {"shard", {{"index", results.shard.index}, {"count", results.shard.count}}},
                 {"strict", results.strict},
                 {"timed", results.timed},
                 {"dry_run", results.dry_run}}},
               {"notes", results.remarks.notes},
               {"not_honoured", results.remarks.not_honoured}};
  if (!results.remarks.global_parameters.empty())
    json["global_parameters"] = results.remarks.global_parameters;
  if (!results.baseline_notes.empty()) json["baseline_notes"] = results.baseline_notes;
  for (const CaseStatus status : kStatuses) {
    if (status != CaseStatus::planned || results.dry_run)
      json["counts"][name_of(status)] = results.count(status);
  }
  Json& cases = json["cases"] = Json::array();
  for (const Result& each : results.cases) cases.push_back(as_json(each));
  return json;
}

Result read_result(const Json& json) {
  Result result{.index = json.at("index"),
                .target = json.at("target"),
                .kernel = json.at("kernel"),
                .problem = json.at("problem"),
                .m = json.at("m"),
                .n = json.at("n"),
                .k = json.at("k"),
                .batch = json.at("batch"),
                .message = json.at("message")};
  const auto status = std::ranges::find(kStatuses, json.at("status").get<std::string>(), name_of);
  if (status == kStatuses.end()) throw std::invalid_argument("a case's status is unknown");
  result.status = *status;
  for (const auto& [name, value] : json.at("params").items()) result.params.emplace_back(name, value);
  read_if_there(json, "unusable", result.unusable);
  read_if_there(json, "source", result.source);
  read_if_there(json, "tags", result.tags);
  read_if_there(json, "command", result.command);
  if (const auto part = json.find("validation"); part != json.end())
    result.validation = {part->at("mismatches"), part->at("max_error"), part->at("checked"),
                         part->value("reduced", "")};
  for (const Json& each : json.value("findings", Json::array())) {
    result.findings.push_back({each.at("kind"), each.at("severity"), each.at("pc"), each.at("instruction"),
                               each.at("source"), each.at("message")});
  }
  if (const auto part = json.find("timing"); part != json.end()) {
    result.timing = {part->at("device"), part->at("us"), part->at("cycles"), part->at("bound")};
    if (part->contains("interval_us"))
      result.timing->interval_us = part->at("interval_us").get<std::array<f64, 2>>();
  }
  return result;
}

Results read_results(const fs::path& file) {
  const std::string text = read_file(file, kMostResultBytes);
  try {
    const Json json = parse_json(text);
    require_format_version("schema", std::to_string(json.value("schema", 1)));
    return read_whole(json);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError("{}: it does not read as the JSON result of a sweep: {}", file.string(),
                     json_complaint(error));
  }
}

}  // namespace gfxsim::sweep
