#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/frame_boundary.hpp"
#include "cli/command.hpp"
#include "report/dump.hpp"
#include "report/inspect.hpp"

namespace wr::inspect {

/// What the command line said.
struct Request {
  std::string file;
  analysis::FrameBoundary frame_boundary;
  std::string format;
  std::optional<std::string> output;
  bool force = false;
  report::WorkOptions work;  ///< Its frames serve every command.
  bool has_frames = false;
  uint64_t id = 0;
  uint64_t elements = 0;
  std::string shader;
  std::string language;
  std::string fail_on;
  report::DumpRequest dump;
  uint64_t width = 0;
};

/// They fill in the request, and run it.
std::vector<cli::Command> commands(Request& request);

}  // namespace wr::inspect
