#pragma once

// The flight recorder of --keep-last: it stores the capture's bytes as segments in a folder that outlives the process,
// and removes the oldest. Only the worker calls it. It touches the disk only on the OutputFile's thread.

#include <deque>
#include <unordered_map>

#include "layer/worker/output_file.hpp"
#include "layer/worker/sink.hpp"
#include "trace/checkpoint.hpp"
#include "trace/hash.hpp"

namespace wr::layer {

class Ring final : public Sink {
 public:
  Ring(const trace::RingLimits& limits, std::string folder, OutputFile& file, Budget& budget);

  void append(std::string bytes) override;
  void reach(uint64_t submissions, uint64_t work) override;
  bool is_behind() override { return file_.is_behind(); }

  /// Call it after a flush. It removes what is no longer needed, and says whether a new segment is due.
  bool advance(const trace::Checkpoint& totals);
  /// What is appended from now on goes to a new segment.
  void begin_segment(const trace::Checkpoint& totals);
  /// The segment's opening, which says again all that is alive, has been flushed.
  void end_opening(const trace::Checkpoint& totals);

  /// A shader has a file of its own, for as long as its module lives or a kept segment may need it.
  void add_shader(ContentId id, std::string code, std::weak_ptr<const void> module, Charge charge);
  void keep_shader(ContentId id);

  /// The errno of the latest segment that could not be written, until a later one has been.
  int error() const { return error_; }

 private:
  struct Segment {
    uint64_t number = 0;
    uint64_t begin_ns = 0;
    uint64_t frames_before = 0;
    uint64_t work_before = 0;
    uint64_t bytes = 0;
    std::optional<uint64_t> unneeded_since_ns;
  };
  struct Shader {
    uint64_t last_segment = 0;
    std::vector<std::weak_ptr<const void>> modules;
    Charge charge;
  };

  bool holds_enough_without(const Segment& next, const trace::Checkpoint& totals) const;
  void remove_old(const trace::Checkpoint& totals);
  void remove_file(std::string path);
  /// These two run on the file's thread.
  bool append_to(const std::string& path, std::string_view bytes) const;
  void write_segment(uint64_t number, std::string_view bytes);

  const trace::RingLimits limits_;
  const std::string folder_;
  OutputFile& file_;
  Budget& budget_;

  std::string unwritten_;
  Charge unwritten_charge_;
  std::deque<Segment> segments_{Segment{}};
  uint64_t bytes_ = 0;
  uint64_t opening_bytes_ = 0;
  uint64_t opening_ns_ = 0;
  uint64_t work_ids_ = 0;
  uint64_t last_work_ns_ = 0;
  std::unordered_map<ContentId, Shader> shaders_;

  std::optional<uint64_t> failed_segment_;  ///< For the file's thread.
  std::atomic<int> error_ = 0;
};

}  // namespace wr::layer
