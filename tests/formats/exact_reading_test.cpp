// A file is read exactly, or is refused with the cause.
#include <fmt/format.h>

#include "sim/device/time_table.h"
#include "sim/support/node.h"
#include "tests/support/npy.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

template <class Word>
std::string bytes_of(const std::vector<Word>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word)};
}

template <class Word>
std::string npy_file(const std::string& descriptor, const std::vector<Word>& words) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}\n", descriptor, words.size());
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + bytes_of(words);
}

/// A kernel that leaves its one buffer as it is.
struct Idle : Folder {
  Idle() { write("k.s", assembly_kernel("")); }

  Outcome run(const std::string& buffer, const std::string& options = "") const {
    const std::string launch =
        "code: k.s\ngrid: [1]\nblock: [64]\nbuffers:\n  x: {shape: [2], " + buffer + "}\n";
    return gfxsim({"run", write("k.yaml", launch)}, "--target gfx942 " + options);
  }
};

TEST_CASE("64-bit integers are loaded, compared and saved exactly") {
  const Idle idle;
  const std::vector<i64> values = {(i64{1} << 60) + 1, std::numeric_limits<i64>::min() + 1};
  const std::vector<i64> near = {i64{1} << 60, values[1]};
  idle.write("x.npy", npy_file("<i8", values));
  idle.write("x.bin", bytes_of(values));
  idle.write("near.npy", npy_file("<i8", near));
  idle.write("near.bin", bytes_of(near));
  for (const std::string fill : {"x.npy", "x.bin", "'i ? -9223372036854775807 : (1 << 60) + 1'"}) {
    CAPTURE(fill);
    for (const char* same : {"x.npy", "x.bin"})
      expect(idle.run("type: i64, fill: " + fill + ", expect: " + same), 0);
    for (const char* other : {"near.npy", "near.bin"}) {
      expect(idle.run("type: i64, fill: " + fill + ", expect: " + other), 1,
             {"1 of 2", "is 1152921504606846977, and should be 1152921504606846976 exactly"});
    }
  }
  expect(idle.run("type: i64, expect: x.bin", "--load x=" + idle / "x.npy" + " --save " + idle / "out"), 0);
  CHECK(read_file(idle / "out/x.npy").ends_with(bytes_of(values)));
  expect(idle.run("type: i64, fill: x.npy, expect: near.npy, tolerance: {abs: 1}"), 0);
  expect(idle.run("type: i64, fill: (1 << 60) + 2, expect: 1 << 60, tolerance: {abs: 1}"), 1);
  expect(idle.run("type: i32, fill: 6, expect: 5, tolerance: {abs: 0.5}"), 1);
  expect(idle.run("type: i32, fill: 5 + i, expect: 5.5"), 0);
  expect(idle.run("type: u64, fill: x.npy"), 2,
         {"-9223372036854775807 at row 0, column 1 is not a value of u64"});
}

TEST_CASE("numbers in a launch file reach the ends of the 64-bit types") {
  const Idle idle;
  expect(idle.run("type: u64, fill: 18446744073709551615, expect: 0xffffffffffffffff"), 0);
  expect(idle.run("type: u64, fill: 18446744073709551615, expect: 18446744073709551614"), 1);
  expect(idle.run("type: i64, fill: -9223372036854775808, expect: 0x8000000000000000"), 0);
  expect(idle.run("type: i64, fill: 9007199254740993.0, expect: 9007199254740993"), 0);
  expect(idle.run("type: f64, fill: 18446744073709551615, expect: 1.8446744073709552e19"), 0);
  expect(idle.run("type: u32, fill: 1, expect: (1 << 60) + 1"), 0);
  expect(idle.run("type: u32, fill: 0, expect: (1 << 60) + 1"), 1);
  expect(idle.run("type: i64, fill: 9223372036854775808"), 2, {"is not a value of i64"});
  expect(idle.run("type: u64, fill: -1"), 2, {"is not a value of u64"});
  expect(idle.run("type: u64, fill: 18446744073709551615 / 2"), 2, {"'/' is signed"});
}

TEST_CASE("bf16 and fp8 are read from .npy files as ml_dtypes saves them, and never guessed") {
  const Idle idle;
  const auto reads = [&](const std::string& type, const std::string& file) {
    idle.write("x.npy", file);
    return idle.run("type: " + type + ", fill: x.npy, expect: 'i ? -2 : 1'");
  };
  const std::vector<u16> bf16 = {0x3f80, 0xc000};
  const std::vector<u8> e4m3 = {0x38, 0xc0};
  const std::vector<u8> e5m2 = {0x3c, 0xc0};
  for (const char* descriptor : {"|V2", "<V2"}) expect(reads("bf16", npy_file(descriptor, bf16)), 0);
  for (const char* descriptor : {"|V1", "<V1"}) expect(reads("fp8", npy_file(descriptor, e4m3)), 0);
  expect(reads("fp8_fnuz", npy_file<u8>("<V1", {0x40, 0xc8})), 0);
  expect(reads("bf8", npy_file("|V1", e5m2)), 0);
  for (const char* type : {"bf8", "bf8_fnuz", "f32"}) expect(reads(type, npy_file("<f1", e5m2)), 0);
  expect(reads("bf16", npy_file<i32>("<i4", {1, -2})), 0);

  for (const char* descriptor : {"<u2", "<i2"})
    expect(reads("bf16", npy_file(descriptor, bf16)), 2,
           {"x.npy", "values or the bits of bf16", "view('V2')"});
  for (const char* type : {"fp8", "fp4", "e8m0"})
    expect(reads(type, npy_file("|u1", e4m3)), 2, {"values or the bits"});
  for (const char* type : {"f16", "fp8", "u16"}) expect(reads(type, npy_file("|V2", bf16)), 2, {"raw bytes"});
  expect(reads("bf8", npy_file("<V1", e4m3)), 2, {"raw bytes"});

  const std::string load = " -m 1 -n 4 -k 2 --load a=" + idle.write("a.npy", npy_file("|V2", bf16));
  expect(gfxsim({"run"}, "--target gfx942 --type bf16 --save " + idle / "out" + load), 0);
  CHECK(ref::value_at(read_npy_values(idle / "out/a.npy", {1, 1, 2}, 1), {0, 0, 1}) == -2);
  CHECK_THROWS_WITH(
      read_npy(idle.write("a.npy", npy_file("|V1", e4m3)), {1, 1, 2}, {&ref::element("fp8"), true}),
      doctest::Contains("scaled fp8"));
}

TEST_CASE("a second YAML document is refused, and so is a number with a comma") {
  const Folder folder;
  const auto load = [&](const std::string& text) { return Node::load(folder.write("f.yaml", text)); };
  for (const char* one : {"---\na: 1\n...\n", "# title\n---\na: 1\n---\n", "a: 1\n---\n# nothing\n---\n"})
    CHECK(load(one).at("a").text() == "1");
  for (const char* two :
       {"a: 1\n---\nb: 2\n", "a: 1\n...\nb: 2\n", "---\n---\nb: 2\n", "  a: 1\n\nb: 2\n", "{a: 1}\n\n[b]\n"})
    CHECK_THROWS_WITH(load(two), doctest::Contains("f.yaml:3: a second YAML document"));
  CHECK_THROWS_WITH(load("{a: 1}\n,\n"), doctest::Contains("not valid YAML"));
  const std::string sweep =
      folder.write("s.yaml", "targets: [gfx942]\nproblems: [[8, 8, 8]]\n---\ntargets: [gfx950]\n");
  expect(gfxsim({"sweep", sweep, "--dry-run"}), 2, {"s.yaml:4: a second YAML document"});

  CHECK_THROWS_WITH(load("shape: [2, 1,024]"), doctest::Contains("1,024 is two numbers to YAML; write 1024"));
  CHECK(load("[1,128,0, 024]").items().size() == 4);
  for (const char* command : {"run", "check", "time", "compare"})
    expect(gfxsim({command}, "--target gfx942 -m 1,024"), 2, {"-m 1,024", "without commas"});
}

TEST_CASE("a table of times reads the same with commas, semicolons or tabs") {
  const Folder folder;
  const auto times = [&](const std::string& text) {
    std::vector<f64> all;
    for (const timing::TimedRow& row : timing::read_time_table(folder.write("t.csv", text), "")) {
      CHECK(row.request.k == 3);
      all.push_back(row.measured_us);
    }
    return all;
  };
  const auto table = [](char separator, const std::string& first, const std::string& second) {
    return fmt::format(
        "code_object{0}M{0}n{0}k{0}measured_us\r\nx{0}1{0}2{0}3{0}{1}\r\nx{0}1{0}2{0}3{0}{2}\r\n", separator,
        first, second);
  };
  const std::vector<f64> expected = {12.5, 1.024};
  for (const char separator : {',', ';', '\t'}) {
    CHECK(times(table(separator, "12.5", "1.024")) == expected);
    CHECK(times("Times, measured; today\n\n" + table(separator, "\"12,5\"", "\"1,024\"")) == expected);
  }
  CHECK(times("code_object,m,n,k,measured_us\rx,1,2,3,12.5\rx,1,2,3,1.024\r") == expected);
  CHECK(times("sep=;\n" + table(';', "12,5", "1,024")) == expected);
  for (const auto& [first, second] : {std::pair("12", "1,024"), {"12.5", "1,024"}, {"12,5", "1.024"}})
    CHECK_THROWS_WITH(times(table(';', first, second)), doctest::Contains("t.csv:3: measured_us is '1"));
  CHECK_THROWS_WITH(times("code_object;m;n;k;measured_us\nx;1,024;2;3;4,5\n"),
                    doctest::Contains("between thousands"));
  CHECK_THROWS_WITH(times("code_object,m,n,k,K,measured_us\nx,1,2,3,4,5\n"),
                    doctest::Contains("more than one column 'k'"));
}

}  // namespace
}  // namespace gfxsim::test
