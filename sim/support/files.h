// Whole files in and out.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "isa_models/types.h"

namespace gfxsim {

namespace fs = std::filesystem;

/// Throws `InputError` if it cannot be read, has more than `limit` bytes, or is one of the command's outputs.
std::string read_file(const fs::path& path, u64 limit = u64{1} << 32);
/// For what is not an input by being read, such as a cache entry or a journal; see file_use.h.
std::string read_unnoted_file(const fs::path& path, u64 limit = u64{1} << 32);

/// The file appears whole or not at all. Its folder is made if need be.
void write_file(const fs::path& path, std::string_view contents);

/// The folder with the bundled kernels, their headers and the calling conventions.
fs::path bundled_folder();

/// For a temporary file or folder, which nothing else then has.
std::string random_name();

std::string lower_case(std::string_view text);

}  // namespace gfxsim
