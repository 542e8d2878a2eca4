#include "analysis/replay/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "analysis/compare/difference.hpp"

namespace wr::analysis {
namespace {

constexpr size_t kFirstRounds = 3;
constexpr size_t kMostRaceRounds = 35;
constexpr size_t kFreshRounds = 20;
/// A variant goes after its first rounds if even its best one took this many times as long as the leader's worst.
constexpr double kHopelessFactor = 1.5;
constexpr double kLeastRaceSeconds = 10;
// How much of --max-time has passed, at most, when each stage ends.
constexpr double kScreeningShare = 0.75;
constexpr double kRaceShare = 0.9;

/// The variant's times as parts per million of the original's beside them, so that a device's drift cancels out.
Sample relative_times(const RankedVariant& entry) {
  Sample sample;
  for (const Round& round : entry.rounds)
    sample.runs_ns.push_back(1e6 * (round.variant_ns + 1) / (round.original_ns + 1));
  return sample;
}

double typical_time(const RankedVariant& entry) {
  std::vector<double> times = relative_times(entry).runs_ns;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

class Search {
 public:
  Search(SearchSubject& subject, std::optional<double> max_seconds)
      : subject_(subject), max_seconds_(max_seconds.value_or(INFINITY)) {}

  std::vector<RankedVariant> run(size_t variants) {
    screen(variants);
    race(std::min(kRaceShare * max_seconds_, subject_.seconds() + std::max(subject_.seconds(), kLeastRaceSeconds)));
    std::ranges::stable_sort(dropped_, {}, typical_time);
    std::ranges::stable_sort(racing_, {}, typical_time);
    racing_.insert(racing_.end(), dropped_.begin(), dropped_.end());
    while (!racing_.empty() && !confirm(racing_.front())) racing_.erase(racing_.begin());
    const auto faster = [](const RankedVariant& a, const RankedVariant& b) {
      return speedup_of(a.rounds).estimate > speedup_of(b.rounds).estimate;
    };
    if (!racing_.empty()) std::stable_sort(racing_.begin() + 1, racing_.end(), faster);
    return std::move(racing_);
  }

 private:
  bool add_round(RankedVariant& entry) {
    const std::optional<Round> round = subject_.time(entry.variant);
    if (round) entry.rounds.push_back(*round);
    return round.has_value();
  }

  template <class Test>
  void drop_if(const Test& is_slow) {
    const RankedVariant leader = *std::ranges::min_element(racing_, {}, typical_time);
    std::erase_if(racing_, [&](const RankedVariant& entry) {
      if (entry.variant == leader.variant || !is_slow(entry, leader)) return false;
      subject_.release(entry.variant);
      dropped_.push_back({entry.variant, entry.rounds, true});
      return true;
    });
  }

  void screen(size_t variants) {
    // A search that runs out of time has then seen all parts of the space, and not only its first corner.
    std::vector<size_t> order(variants);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(variants));
    for (size_t done = 0; done < variants; ++done) {
      const double time_share = subject_.seconds() / max_seconds_;
      if (done > 0 && time_share > kScreeningShare) break;
      subject_.progress(
          std::max(time_share, kScreeningShare * static_cast<double>(done) / static_cast<double>(variants)));
      RankedVariant entry{order[done]};
      bool is_right = subject_.check(entry.variant);
      while (is_right && entry.rounds.size() < kFirstRounds) is_right = add_round(entry);
      if (!is_right) continue;
      racing_.push_back(std::move(entry));
      drop_if([](const RankedVariant& other, const RankedVariant& leader) {
        return std::ranges::min(relative_times(other).runs_ns) >
               kHopelessFactor * std::ranges::max(relative_times(leader).runs_ns);
      });
    }
  }

  void race(double until_seconds) {
    Intervals intervals(1, 1);
    for (size_t rounds = kFirstRounds + 1; rounds <= kMostRaceRounds && racing_.size() > 1; ++rounds) {
      subject_.progress(std::lerp(kScreeningShare, kRaceShare, static_cast<double>(rounds) / kMostRaceRounds));
      std::erase_if(racing_,
                    [&](RankedVariant& entry) { return subject_.seconds() < until_seconds && !add_round(entry); });
      if (racing_.empty() || subject_.seconds() >= until_seconds) return;
      drop_if([&intervals](const RankedVariant& other, const RankedVariant& leader) {
        return intervals.of_difference({relative_times(leader), 1}, {relative_times(other), 1}).corrected_low > 0;
      });
    }
  }

  /// The rounds that chose the winner flatter it, so they are thrown away.
  bool confirm(RankedVariant& winner) {
    winner = {winner.variant};
    while (winner.rounds.size() < kFreshRounds &&
           (winner.rounds.size() < kFirstRounds || subject_.seconds() < max_seconds_)) {
      subject_.progress(std::lerp(kRaceShare, 1.0, static_cast<double>(winner.rounds.size()) / kFreshRounds));
      if (!add_round(winner)) return false;
    }
    return subject_.check(winner.variant);
  }

  SearchSubject& subject_;
  double max_seconds_;
  std::vector<RankedVariant> racing_;
  std::vector<RankedVariant> dropped_;
};

}  // namespace

std::vector<RankedVariant> search(SearchSubject& subject, size_t variants, std::optional<double> max_seconds) {
  return Search(subject, max_seconds).run(variants);
}

}  // namespace wr::analysis
