#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "live/options.hpp"
#include "trace/settings.hpp"

namespace wr::capture {

inline constexpr int kOwnFailure = 125;

struct Job {
  std::vector<std::string> program;
  std::string called;  ///< In messages, if not by the first word.
  trace::Settings settings;
  std::string output;  ///< Empty for the next free PROGRAM.wrtrace here.
  bool force = false;
  int standard_output = 1;  ///< The descriptor that the program gets as its own.
  int standard_error = 2;
  std::optional<live::Options> live;  ///< With it, wr-control and wr-top can find the run.
  /// Is given the run's folder, just before the program starts.
  std::function<void(const std::string&)> on_ready;
  /// Says something while the program runs.
  std::function<void(const std::string& text, bool is_warning)> tell;
};

struct Outcome {
  int status = 0;                  ///< What wr-capture exits with.
  int signal = 0;                  ///< That ended the program.
  std::vector<std::string> files;  ///< One for each process that submitted work. The first is the job's output.
  std::vector<std::string> problems;
  std::vector<std::string> warnings;  ///< These leave the status as it is.
};

/// Captures one run. Throws Error, before the program starts, if the job can't work.
Outcome run(const Job& job);

}  // namespace wr::capture
