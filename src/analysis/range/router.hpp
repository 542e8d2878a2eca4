#pragma once

// Carries a block's work to its groups. Each site, and each kind of batch, is resolved once in a block.

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/busy_time.hpp"
#include "analysis/frames.hpp"
#include "analysis/range/grouping.hpp"
#include "analysis/range/tallies.hpp"

namespace wr::analysis {

class Router {
 public:
  /// `busy` gets the selected intervals of the open frame.
  Router(Grouping& grouping, Tallies& tallies, BusyTime& busy) : grouping_(grouping), tallies_(tallies), busy_(busy) {}

  void begin_block(const trace::WorkBlock& block);
  /// Takes the batches and their members, which `add_sites` then passes over.
  void add_part(const trace::BlockPart& part);
  void add_sites(std::span<const SiteTally> tallies);
  void end_frame(bool counts);
  void end_block();

 private:
  struct Route {
    std::vector<GroupIndex> owners;   ///< Their time includes this work's.
    std::vector<GroupIndex> sharers;  ///< It is their work, but its time is in a batch that is not theirs.
    GroupIndex innermost = trace::kNone;
    const trace::Site* site = nullptr;  ///< Null for the interval of a batch.
    uint64_t counted_calls = 0;
  };
  struct RouteCalls {
    uint32_t route = 0;
    uint64_t calls = 0;
  };
  struct Batch {
    uint32_t interval = 0;  ///< A route.
    std::vector<RouteCalls> members;
  };

  void add_batches(const trace::BlockPart& part);
  uint32_t route_of(uint32_t site) {
    return route_of_site_[site] != trace::kNone ? route_of_site_[site] : resolve_site(site);
  }
  uint32_t resolve_site(uint32_t site);
  uint32_t add_route(Route route);
  const Batch& batch_at(size_t item);
  Batch resolve_batch(std::span<const uint32_t> members);
  void add_spans(const Route& route, const SiteTally& tally);
  void add(uint32_t route, uint64_t calls, int64_t ns, bool timed, bool lost);
  template <class ContentOf>
  void add_content(const Route& route, uint64_t calls, ContentOf content_of);

  Grouping& grouping_;
  Tallies& tallies_;
  BusyTime& busy_;

  const trace::WorkBlock* block_ = nullptr;
  bool has_batches_ = false;
  std::vector<Route> routes_;
  std::vector<uint32_t> route_of_site_;
  std::unordered_map<std::string_view, Batch> batches_;  ///< By the bytes of their members' sites.
  std::vector<RouteCalls> open_calls_;
};

}  // namespace wr::analysis
