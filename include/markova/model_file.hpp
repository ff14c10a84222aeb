#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "markova/hmm.hpp"

namespace markova {

/// Reads a JSON model file; HMM::save writes one. The path "-" is standard input.
HMM load(const std::filesystem::path& path);

/// The text of the model file. Doubles survive the round trip exactly.
std::string to_json(const HMM& model);
HMM from_json(std::string_view text);

}  // namespace markova
