#pragma once

// Reads Wayrender's captures. Whatever fails throws a std::runtime_error, whose text names the cause and the cure.

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wayrender {

/// The release, as in "0.1.0".
std::string_view version();

/// Both ends are included. The default is all frames.
struct Frames {
  uint64_t first = 0;
  uint64_t last = std::numeric_limits<uint64_t>::max();
};

/// A time, or the reason why the capture has none.
struct Time {
  std::optional<int64_t> ns;
  std::string_view unavailable;  ///< As in "not_selected". Empty if there is a time.
};

struct Frame {
  uint64_t index = 0;
  bool settled = false;  ///< It has ended, and each of its submissions has its final result.
  uint64_t work = 0;     ///< How many items ran in it.
  Time gpu;              ///< Of the timed work, summed over queues.
  Time wall;
};

/// One executed dispatch, draw, ray trace, transfer or pass, or an interval that several of them share.
/// The names are the captured program's own bytes, and may be no valid UTF-8.
struct Work {
  uint64_t id = 0;
  uint64_t frame = 0;
  uint64_t submission = 0;
  uint32_t queue = 0;
  std::string_view kind;      ///< "dispatch", "draw", "trace", "transfer", "pass", "batch" or "other".
  std::string_view command;   ///< As in "vkCmdDispatch". Empty for a batch.
  std::string_view scope;     ///< The path of labels, as in "post/blur".
  std::string_view pipeline;  ///< Its name. Empty if it has no pipeline.
  Time duration;              ///< A completion interval. A member of a batch has none.
  Time span;                  ///< From a dispatch's first invocation's start to its last one's end. Spans may overlap.
  Time gap;                   ///< How long its queue ran nothing just before the span, inside the submission.
  std::string_view timed_by;  ///< "clock" or "timestamp". Empty if it has no duration.
};

/// An open capture, which is read piece by piece in bounded memory. Use one from one thread at a time.
class Capture {
 public:
  explicit Capture(const std::string& path);
  /// Divides it into frames anew, at `scope:PATTERN` or `pipeline:PATTERN`, as the tools' --frame-boundary does.
  Capture(const std::string& path, std::string_view frame_boundary);
  Capture(Capture&&) noexcept;
  Capture& operator=(Capture&&) noexcept;
  ~Capture();

  /// False if the file has no clean end. What it holds is still valid.
  bool complete() const;
  /// What was lost, and all else that the tools warn of.
  std::vector<std::string> warnings() const;

  /// These visit in order. What `visit` is given is valid only during that call.
  void for_each_frame(const std::function<void(const Frame&)>& visit, Frames frames = {}) const;
  void for_each_work(const std::function<void(const Work&)>& visit, Frames frames = {}) const;

  /// The documents of `wr-inspect summary`, `wr-inspect detail` and `wr-range`.
  std::string summary_json() const;
  std::string detail_json(uint64_t work) const;
  std::string range_json(Frames frames = {}) const;
  /// The document of `wr-range --by`, as in "scope", "shape" or "shape:MEMBER".
  std::string range_by_json(const std::string& by, Frames frames = {}) const;
  /// The documents of `wr-inspect pipelines`, `breakdown` and `memory`.
  std::string pipelines_json() const;
  std::string breakdown_json(Frames frames = {}) const;
  std::string memory_json(Frames frames = {}) const;
  /// The document of `wr-inspect lines --pipeline`, for a capture with --count.
  std::string lines_json(const std::string& pipeline, Frames frames = {}) const;

 private:
  struct Source;
  std::unique_ptr<const Source> source_;
};

}  // namespace wayrender
