#include "sim/report/report.h"

#include "isa_models/errors.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"

namespace gfxsim {

std::string_view name_of(Status status) {
  switch (status) {
    case Status::pass:
      return "pass";
    case Status::fail:
      return "fail";
    case Status::error:
      return "error";
    case Status::unsupported:
      return "unsupported";
    default:
      return "skip";
  }
}

std::string Report::json() const {
  Json whole = {{"schema", 1}, {"status", name_of(status)}, {"message", message}};
  whole.update(details);
  return json_text(whole, 2);
}

Report report_of(const std::function<void(Report&)>& work) {
  Report report;
  try {
    work(report);
  } catch (const NotApplicable& reason) {
    report = {Status::skip, reason.what(), "", report.details, report.figures};
  } catch (const isa::Unsupported& gap) {
    report = {Status::unsupported, gap.what(), "", report.details, report.figures};
  } catch (const std::bad_alloc&) {
    report = {Status::error, lack_of_memory(), "", report.details, report.figures};
  } catch (const std::exception& error) {
    report = {Status::error, error.what(), "", report.details, report.figures};
  }
  return report;
}

}  // namespace gfxsim
