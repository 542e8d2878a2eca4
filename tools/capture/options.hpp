#pragma once

#include <vector>

#include "cli/command.hpp"
#include "trace/settings.hpp"

namespace wr::capture {

/// The options that fill in `settings`, which must outlive them.
std::vector<cli::Option> options(trace::Settings& settings);

/// Throws Error if settings contradict each other.
void check(const trace::Settings& settings);

/// Reads a number and a unit, such as 64MiB. Throws Error on anything else, or on a size out of range.
uint64_t parse_size(const std::string& text, uint64_t smallest, uint64_t largest);

}  // namespace wr::capture
