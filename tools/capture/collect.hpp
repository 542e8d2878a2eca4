#pragma once

#include <cstdint>
#include <vector>

#include "capture/run.hpp"
#include "cli/claim.hpp"
#include "trace/session.hpp"

namespace wr::capture {

/// What the layer needs to know of the claimed output.
trace::Output output_of(const cli::Claim& claim);

/// Once the program has ended, gives each process's capture its name, and adds it or its fault to the outcome.
void collect_files(const Job& job, const trace::Output& output, cli::Claim& claim,
                   const std::vector<trace::Note>& notes, uint64_t started_unix_ns, Outcome& outcome);

}  // namespace wr::capture
