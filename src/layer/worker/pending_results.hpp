#pragma once

#include <deque>

#include "layer/worker/catalog.hpp"

namespace wr::layer {

/// A listed submission, and how to read its results when they come. All places are words of those results.
struct PendingSubmission {
  struct Stamps {
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  struct Part {
    uint64_t serial = 0;
    size_t intervals_end = 0;
  };
  struct Readback {
    trace::Readback record;
    uint64_t statistics_word = 0;
    uint32_t views = 0;
    uint64_t arguments_word = 0;
    bool counted = false;
    uint32_t launches = 0;
    uint32_t stride = 0;
  };
  struct Dump {
    trace::Dump record;
    uint64_t word = 0;
  };

  uint64_t id = 0;
  uint64_t submit_ns = 0;
  std::shared_ptr<Results> results;
  std::vector<Stamps> intervals;
  std::vector<Part> parts;
  std::vector<Readback> readbacks;
  std::vector<Dump> dumps;
  std::vector<std::vector<uint64_t>> breadcrumb_work;  ///< The ids that each breadcrumb counts through.
  Charge charge;
};

/// Writes results as they arrive.
class PendingResults {
 public:
  explicit PendingResults(trace::Writer& writer) : writer_(writer) {}

  void add(Catalog::Queue& queue, PendingSubmission submission);
  /// Calls `between` after each submission. Returns whether there was any.
  bool collect(const std::function<void()>& between);
  void let_copies_finish();
  bool empty() const { return queues_.empty(); }
  /// Of the submissions that have not finished.
  std::vector<trace::Progress> progress() const;

 private:
  void write(Catalog::Queue& queue, PendingSubmission& submission, Unavailable outcome);
  void write_part(Catalog::Queue& queue, const PendingSubmission& submission, uint64_t serial,
                  std::span<const PendingSubmission::Stamps> stamps);

  trace::Writer& writer_;
  std::map<Catalog::Queue*, std::deque<PendingSubmission>> queues_;
  std::vector<trace::Progress> lost_progress_;
  std::vector<trace::Interval> intervals_;
};

}  // namespace wr::layer
