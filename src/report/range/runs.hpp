#pragma once

// Gathers what the captures of a range say about themselves, and sees that they are runs of one thing.

#include <set>
#include <string>
#include <utility>

#include "report/range/range_document.hpp"
#include "trace/capture.hpp"

namespace wr::report {

class Runs {
 public:
  explicit Runs(bool allow_other_arguments) : allow_other_arguments_(allow_other_arguments) {}

  /// Throws Error if the capture is no run of the same program, on the same device, with the same options.
  void add(const trace::Capture& capture);
  /// Each warning is kept once.
  void warn(const std::string& warning);

  const RangeOrigin& origin() const { return origin_; }

 private:
  void require_own_run(const std::string& path);
  void require_same_measurement(const trace::Capture& capture, const Value& instrumentation) const;

  bool allow_other_arguments_;
  RangeOrigin origin_;
  std::string first_path_;
  trace::Program first_program_;
  std::string first_devices_;
  bool first_is_child_ = false;
  std::set<std::string> parents_;  ///< The outputs that the children's files are named after.
  std::set<std::pair<uint64_t, uint32_t>> starts_;
  std::set<std::string> devices_;
  std::set<std::string> warned_;
};

}  // namespace wr::report
