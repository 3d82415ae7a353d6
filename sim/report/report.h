// What a command has to say, in both of its forms.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// The values are the exit codes.
enum class Status : u8 { pass = 0, fail = 1, error = 2, unsupported = 3, skip = 77 };

using Json = nlohmann::ordered_json;

struct Report {
  Status status = Status::pass;
  std::string message;            // why, for any status
  std::string text;               // for people, before the message
  Json details = Json::object();  // the keys besides schema, status and message

  std::optional<int> exit_code;  // a program's own, in place of the status's
  /// Removes what would be needed to make the report again.
  std::function<void()> once_delivered;

  /// One object. Bytes that are not UTF-8 are replaced.
  std::string json() const;
};

std::string_view name_of(Status status);

}  // namespace gfxsim
