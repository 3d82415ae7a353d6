// Runs a suite, and exits with CTest's code for a skip if a case skipped and none failed.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <string_view>

namespace {

bool has_skipped = false;
bool has_run = false;

struct SkipListener : doctest::IReporter {
  explicit SkipListener(const doctest::ContextOptions& /*options*/) {}

  void log_message(const doctest::MessageData& message) override {
    has_skipped |= std::string_view(message.m_string.c_str()).starts_with("skipped:");
  }
  void test_run_end(const doctest::TestRunStats& stats) override {
    has_run = stats.numTestCasesPassingFilters != 0;
  }
  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
};

}  // namespace

int main(int count, char** words) {
  constexpr int kSkipped = 77;
  doctest::registerReporter<SkipListener>("skips", 0, false);
  doctest::Context context(count, words);
  const int exit_code = context.run();
  if (exit_code != 0 || context.shouldExit()) return exit_code;
  return has_skipped || !has_run ? kSkipped : 0;
}
