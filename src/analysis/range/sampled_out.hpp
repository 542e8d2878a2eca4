#pragma once

// Accounts for the frames that --sample left out. Their work is listed without times, so its calls are counted, and
// their time is estimated from timed calls of the same code at a like size.

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analysis/frames.hpp"
#include "analysis/range/grouping.hpp"

namespace wr::analysis {

class SampledOutWork {
 public:
  explicit SampledOutWork(Grouping& grouping) : grouping_(grouping) {}

  /// Does nothing for a run that was not sampled.
  void begin_run(const trace::Capture& capture);
  void begin_block(const trace::WorkBlock& block);
  void add(std::span<const SiteTally> tallies);
  void end_frame(const Frame& frame);
  /// Fills in `sampled_out` of the grouping's groups.
  void finish();

 private:
  /// Calls that are expected to cost the same for each workgroup or vertex: their groups, their launch, and the power
  /// of two of their size.
  using Kind = std::tuple<std::vector<GroupIndex>, uint32_t, int>;

  struct Rate {
    double ns = 0;
    double running_ns = 0;
    double volume = 0;

    void add(const Rate& other) { *this = {ns + other.ns, running_ns + other.running_ns, volume + other.volume}; }
  };
  /// The calls of one kind, in one frame or one run.
  struct Calls {
    Rate timed;
    uint64_t batched = 0;
    uint64_t unselected = 0;
    uint64_t untimeable = 0;
    uint64_t all = 0;
    double volume = 0;
    Sizes sizes;

    void add(const Calls& other);
  };
  struct Stratum {
    Calls seen;        ///< In the sampled frames of all runs.
    Rate first_frame;  ///< Frame 0 is always sampled and often slow, so it stands for others only if nothing else can.
    std::map<uint64_t, Rate> rates;      ///< By run, without frame 0.
    std::map<uint64_t, Calls> left_out;  ///< By run.
  };
  using Strata = std::map<Kind, Stratum>;

  Strata::value_type* stratum_of(uint32_t site);
  SampledOut& record_of(GroupIndex group);
  void count_frame_left_out();
  void estimate(const Kind& kind, const Stratum& stratum);

  Grouping& grouping_;
  Strata strata_;
  uint64_t runs_ = 0;
  bool sampled_ = false;
  const trace::WorkBlock* block_ = nullptr;
  std::map<uint32_t, Strata::value_type*> stratum_of_site_;  ///< Null for work that is not selected.
  std::map<Strata::value_type*, Calls> open_;
};

}  // namespace wr::analysis
