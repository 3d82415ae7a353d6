#include "sim/report/report.h"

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
  return whole.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace gfxsim
