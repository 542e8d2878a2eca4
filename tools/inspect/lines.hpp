#pragma once

#include "inspect/commands.hpp"

namespace wr::inspect {

/// `wr-inspect lines`, without the options that all commands have.
struct LinesCommand {
  explicit LinesCommand(Request& request);

  cli::Command command;
  std::function<int(const trace::Capture&, const Request&)> action;
};

}  // namespace wr::inspect
