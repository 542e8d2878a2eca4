#pragma once

// Turns what the copies around one dispatch brought back into dumps and extracts. It lives on the worker for one call,
// and owns nothing.

#include "layer/instruments/dump/copy_plan.hpp"

namespace wr::layer {

class CopyResults {
 public:
  /// `words` are the plan's own, unless `missing` says why there are none. See `find_late_buffers` for `late`.
  CopyResults(const CopyPlan& plan, uint64_t work, Unavailable missing, std::span<const uint64_t> words,
              std::span<const trace::ExtractAddress> late, trace::Writer& writer);

  void write_dumps();
  /// `facts` has the pattern, the ordinal and what the device was created with.
  void write_extract(const trace::Extract& facts);

 private:
  std::string_view bytes(size_t region, bool after) const;
  uint64_t content(size_t region, bool after);
  void find_reached(std::span<const trace::ExtractAddress> late);
  void add_source(const Source& source, std::span<const uint32_t> new_regions, trace::Extract& extract);

  const CopyPlan& plan_;
  const std::vector<Source>& sources_;
  uint64_t work_;
  Unavailable missing_;
  std::span<const uint64_t> words_;
  trace::Writer& writer_;
  std::vector<bool> reached_;                      // By source. Only a buffer with an address may not be.
  std::vector<std::array<uint64_t, 2>> contents_;  // By region, once stored.
  bool reaches_late_buffer_ = false;
};

}  // namespace wr::layer
