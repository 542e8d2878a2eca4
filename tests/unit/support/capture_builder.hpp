#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/capture.hpp"

namespace wr::trace {
class Writer;
}

namespace wr::test {

inline constexpr uint64_t us = 1000;

/// A dispatch, unless it says otherwise. A batch comes before its members, with their number in `size[0]`.
struct Work {
  std::string pipeline;  ///< A debug name, or empty for none.
  uint64_t ns = 0;
  std::string scope;  ///< A path.
  std::array<uint32_t, 3> size{1, 1, 1};
  trace::WorkKind kind = trace::WorkKind::dispatch;
  Unavailable untimed = Unavailable::none;
  bool in_batch = false;
  bool indirect = false;
  std::optional<uint32_t> pipeline_index;  ///< From CaptureBuilder::pipeline, in place of the name.
  trace::BlobId state = 0;
  std::optional<uint64_t> span_ns;
  std::optional<int64_t> span_offset_ns;  ///< From the start of its interval. By default the two end together.
  uint64_t idle_ns = 0;                   ///< Between the previous interval and its own.
  Unavailable unclocked = Unavailable::not_requested;  ///< Ignored if it has a span.
};

/// A dispatch that timed itself, and ended with its interval.
inline Work clocked(std::string pipeline, uint64_t ns, uint64_t span_ns, std::string scope = {}) {
  return {.pipeline = std::move(pipeline), .ns = ns, .scope = std::move(scope), .span_ns = span_ns};
}

struct Submit {
  uint32_t queue = 0;                    ///< 0 or 1.
  Unavailable lost = Unavailable::none;  ///< `unfinished` gives it no result.
  std::optional<uint64_t> start_ns;      ///< By default, when all earlier work has ended.
  uint64_t unlisted = 0;
};

/// Writes a capture whose answers are known by construction, through the layer's own Writer.
class CaptureBuilder {
 public:
  /// There is one device, with two queues. The layer's version is this release's, unless one is given.
  explicit CaptureBuilder(trace::Settings settings = {}, trace::Device device = {.name = "test", .calibrated = true},
                          const std::string& layer_version = {}, bool has_host_records = false);
  ~CaptureBuilder();
  /// As the default --timing auto captures a device that uses its clock.
  static CaptureBuilder with_clock();

  uint32_t pipeline(const std::string& debug_name, const std::string& spirv,
                    std::vector<trace::SpecializationValue> specialization = {},
                    std::vector<trace::DriverStatistic> statistics = {});
  CaptureBuilder& submit(const std::vector<Work>& work, const Submit& how = {});
  CaptureBuilder& end_frame();
  CaptureBuilder& frame(const std::vector<Work>& work) { return submit(work).end_frame(); }
  /// Ends a block.
  CaptureBuilder& flush();
  /// For all else; see trace/writer.hpp.
  trace::Writer& writer() { return *writer_; }

  /// Ends the capture. Without a clean end it reads as recovered.
  const std::string& bytes(bool clean_end = true);
  trace::Capture build(bool clean_end = true);

 private:
  trace::Site site_of(const Work& work);

  std::string bytes_;
  std::unique_ptr<trace::Writer> writer_;
  std::vector<std::pair<std::string, uint32_t>> named_;
  bool ended_ = false;
  uint64_t submissions_ = 0;
  uint64_t frame_ = 0;
  uint64_t frame_start_ns_ = 0;
  uint64_t now_ns_ = 0;
};

}  // namespace wr::test
