#pragma once

#include <optional>
#include <vector>

#include "analysis/counts/counts_reader.hpp"
#include "analysis/frames.hpp"
#include "analysis/local_sizes.hpp"
#include "report/report.hpp"
#include "shader/reflection_cache.hpp"
#include "trace/gaps.hpp"

namespace wr::report {

/// Describes work items, the same way for every report.
class WorkRows {
 public:
  explicit WorkRows(const trace::Capture& capture);

  /// Valid until the next call.
  const Value& row(const trace::WorkBlock& block, size_t item);
  /// Reads the item's block. Throws Error, with the valid ids, if there is no such work.
  const Value& row(uint64_t work);
  /// The block that `row(work)` read.
  const trace::WorkBlock& block() const { return block_; }
  shader::ReflectionCache& shaders() { return shaders_; }

 private:
  /// Items of one site differ in few fields, so its row is made once and patched.
  struct Cached {
    std::optional<uint64_t> first_work;  ///< Of the block.
    uint32_t site = 0;
    Value row;

    bool holds(const trace::WorkBlock& block, uint32_t index) const {
      return first_work == block.first_work && site == index;
    }
  };

  Value& cached_row(const trace::WorkBlock& block, uint32_t site);
  Object site_row(const trace::WorkBlock& block, const trace::Site& site);
  void set_launch(Object& row, const trace::Site& site, const Measured<std::vector<shader::Extent>>& sizes);
  uint64_t batch_of(const trace::WorkBlock& block, size_t item);

  const trace::Capture& capture_;
  shader::ReflectionCache shaders_;
  analysis::LocalSizes local_sizes_;
  trace::Gaps gaps_;
  analysis::CountsReader counts_{capture_};
  std::vector<Cached> cache_;
  Cached deep_;  ///< The one place for rows with very long scopes, which would make the cache large.
  trace::WorkBlock block_;
  std::optional<uint64_t> last_member_;
  uint64_t last_batch_ = 0;
};

/// The words of an indirect launch's arguments, `width` for each launch that ran.
struct Arguments {
  uint32_t width = 0;
  std::vector<uint32_t> words;
};
Measured<Arguments> indirect_arguments(const trace::Capture& capture, const trace::WorkBlock& block, size_t item);
Value statistics_of(const trace::Capture& capture, const trace::WorkBlock& block, size_t item);

/// `{id, name}`, or Missing for kNone.
Value pipeline_reference(const trace::Capture& capture, uint32_t pipeline);

/// For tables, from a work row: its pipeline's name or else its command, and its launch size in words.
Value work_name(const Value& row);
Value work_launch(const Value& row);
/// The columns in which people see its span and its gap. There are none unless the clock timed the capture.
std::vector<Column> span_columns(const trace::Capture& capture);

/// Throws Error if the selection holds none of the capture's frames.
FrameRange existing_frames(const trace::Capture& capture, const analysis::FrameSelection& selection);

}  // namespace wr::report
