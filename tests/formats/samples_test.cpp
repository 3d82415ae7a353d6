// What the first release wrote, in samples/, still reads. Never write those files again: add new ones.
#include <nlohmann/json.hpp>

#include "sim/support/files.h"
#include "sim/sweep/journal.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

const std::string kSize = "-m 2 -n 64 -k 4";

struct Samples : Folder {
  Samples() { fs::copy(source_folder() / "tests/formats/samples", *this / "", fs::copy_options::recursive); }

  std::string text(const std::string& name) const { return read_file(*this / name); }
  void edit(const std::string& name, const std::string& old, const std::string& fresh) const {
    write(name, replaced(text(name), old, fresh));
  }
};

struct Format {
  const char* file;
  std::string version;
  Words command;  // a word with a dot is a sample
  std::string options;
  int exit_code = 0;  // the sample sweep has a case that fails

  Outcome read(const Samples& samples) const {
    Words words = command;
    for (std::string& word : words) word = word.find('.') == std::string::npos ? word : samples / word;
    return gfxsim(words, options);
  }
};

const std::vector<Format> kFormats = {
    {"launch.yaml", "schema: 1", {"run", "launch.yaml"}, kSize},
    {"capture/001-rows.yaml", "schema: 1", {"check", "capture/001-rows.yaml"}, ""},
    {"sweep.yaml", "schema: 1", {"sweep", "sweep.yaml"}, "", 1},
    {"device.yaml", "version: 1", {"time", "launch.yaml", "--device", "device.yaml"}, kSize},
    {"results.json",
     "\"schema\": 1",
     {"sweep", "sweep.yaml", "--baseline", "results.json"},
     "--threshold 900"},
    {"shard-1.json", "\"schema\": 1", {"sweep", "--merge", "shard-1.json", "shard-2.json"}, "", 1},
    {"sweep.journal", "\"schema\":1", {"sweep", "sweep.yaml", "--journal", "sweep.journal"}, "", 1},
    {"record.json", "\"schema\": 1", {"compare", "launch.yaml", "--recorded", "record.json"}, ""},
    {"record-integer.json",
     "\"schema\": 1",
     {"compare", "launch.yaml", "--recorded", "record-integer.json"},
     ""}};

TEST_CASE("each stored format reads, also with a byte order mark and CRLF") {
  for (const Format& format : kFormats) {
    INFO(std::string(format.file));
    const Samples samples;
    std::string saved = "\xef\xbb\xbf";
    for (const char letter : samples.text(format.file))
      saved += letter == '\n' ? "\r\n" : std::string(1, letter);
    const Outcome clean = format.read(samples);
    expect(clean, format.exit_code);
    samples.write(format.file, saved);
    expect(format.read(samples), format.exit_code, {clean.message});
  }
}

TEST_CASE("a later version is refused by its number, whatever else it has, and is left as it is") {
  for (const Format& format : kFormats) {
    INFO(std::string(format.file));
    const Samples samples;
    const char* novelty = format.version.starts_with('"') ? ", \"novelty\": 0" : "\nnovelty: 0";
    samples.edit(format.file, format.version, replaced(format.version, "1", "2") + novelty);
    const std::string later = samples.text(format.file);
    expect(format.read(samples), 2, {format.file, " 2, and this gfxsim reads"});
    CHECK(samples.text(format.file) == later);
  }
}

TEST_CASE("a file that people write needs no version") {
  for (const Format& format : kFormats) {
    if (format.version.starts_with('"')) continue;
    const Samples samples;
    samples.edit(format.file, format.version + "\n", "");
    expect(format.read(samples), format.exit_code);
  }
}

TEST_CASE("saved matrices and a table of times read") {
  const Samples samples;
  expect(gfxsim({"run", samples / "launch.yaml", "--load", "a=" + samples / "saved/a.npy", "--load",
                 "b=" + samples / "saved/b.npy", "--save", samples / "again"},
                kSize + " --seed 7"),
         0);
  CHECK(samples.text("again/d.npy") == samples.text("saved/d.npy"));
  expect(gfxsim({"compare", "--recorded", samples / "times.csv"}), 0, {"1 rows"});
}

TEST_CASE("a journal gives back its results, but for one that is damaged") {
  const Samples samples;
  const std::string path = samples / "sweep.journal";
  const std::string key = "22b0189c2e391879fb47e5cf13bc4ac9";
  {
    sweep::Journal journal(path);
    REQUIRE(journal.find(key) != nullptr);
    CHECK(journal.find(key)->validation->checked == 128);
    sweep::Result result = *journal.find(key);
    journal.add("kept", result);
    result.m = 12345;
    journal.add("damaged", result);
  }
  samples.edit("sweep.journal", "12345", "12346");
  const sweep::Journal journal(path);
  CHECK(journal.find("kept") != nullptr);
  CHECK(journal.find("damaged") == nullptr);
}

void expect_keys_of(const Json& sample, const std::string& text) {
  const Json now = Json::parse(text).flatten();
  const Json before = sample.flatten();
  for (const auto& entry : before.items()) CHECK_MESSAGE(now.contains(entry.key()), entry.key());
}

TEST_CASE("reports keep their keys and columns") {
  const Samples samples;
  const auto sample = [&](const char* name) { return Json::parse(samples.text(name)); };
  const std::string launch = samples / "launch.yaml";
  const std::string out = samples / "out";
  expect_keys_of(sample("report.json"),
                 gfxsim({"check", launch, "--sarif", out}, kSize + " --set LOADS_IN_FLIGHT=1").output);
  expect_keys_of(sample("findings.sarif"), read_file(out));

  expect_keys_of(sample("results.json"),
                 gfxsim({"sweep", samples / "sweep.yaml", "--csv", out, "--junit", out + ".xml"}).output);
  CHECK(read_file(out).starts_with(
      samples.text("results.csv").substr(0, samples.text("results.csv").find('\n'))));
  CHECK(
      read_file(out + ".xml")
          .starts_with(samples.text("results.xml").substr(0, samples.text("results.xml").find("<testcase"))));

  expect(gfxsim({"time", launch, "--trace", out}, "-m 1 -n 64 -k 1"), 0);
  Json trace = sample("trace.json");
  trace["traceEvents"].erase(trace["traceEvents"].begin() + 3, trace["traceEvents"].end());
  trace["otherData"]["schema"] = 1;
  expect_keys_of(trace, read_file(out));
}

}  // namespace
}  // namespace gfxsim::test
