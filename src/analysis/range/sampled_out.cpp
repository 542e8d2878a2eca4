#include "analysis/range/sampled_out.hpp"

#include <algorithm>
#include <cmath>

namespace wr::analysis {
namespace {

Extent known_size(const trace::Site& site) {
  return site.indirect || site.launch == trace::Launch::none ? Extent{} : site.size;
}

double volume_of(const Extent& size) { return std::max(static_cast<double>(size[0]) * size[1] * size[2], 1.0); }

}  // namespace

void SampledOutWork::Calls::add(const Calls& other) {
  timed.add(other.timed);
  batched += other.batched;
  unselected += other.unselected;
  untimeable += other.untimeable;
  all += other.all;
  volume += other.volume;
  sizes.add(other.sizes);
}

void SampledOutWork::begin_run(const trace::Capture& capture) {
  sampled_ = capture.settings().sample > 1;
  ++runs_;
}

void SampledOutWork::begin_block(const trace::WorkBlock& block) {
  block_ = &block;
  stratum_of_site_.clear();
}

SampledOutWork::Strata::value_type* SampledOutWork::stratum_of(uint32_t index) {
  const auto [entry, fresh] = stratum_of_site_.try_emplace(index, nullptr);
  const trace::Site& site = block_->sites[index];
  if (!fresh || site.kind == trace::WorkKind::batch) return entry->second;
  Membership membership = grouping_.membership(site);
  if (membership.rows.empty()) return nullptr;
  if (membership.variant != trace::kNone) membership.rows.push_back(membership.variant);
  const Kind kind{std::move(membership.rows), grouping_.launch_of(site), std::ilogb(volume_of(known_size(site)))};
  return entry->second = &*strata_.try_emplace(kind).first;
}

void SampledOutWork::add(std::span<const SiteTally> tallies) {
  if (!sampled_) return;
  for (const SiteTally& tally : tallies) {
    Strata::value_type* const stratum = stratum_of(tally.site);
    if (stratum == nullptr) continue;
    const trace::Site& site = block_->sites[tally.site];
    const double volume = volume_of(known_size(site));
    Calls& calls = open_[stratum];
    calls.all += tally.calls;
    calls.volume += volume * tally.calls;
    calls.sizes.add(known_size(site), tally.calls);
    calls.timed.add({static_cast<double>(tally.ns), static_cast<double>(tally.running_ns()),
                     volume * (tally.calls - tally.without_time)});
    if (site.in_batch) {
      calls.batched += tally.calls;
    } else if (site.untimed == Unavailable::not_selected) {
      calls.unselected += tally.calls;
    } else if (site.untimed != Unavailable::sampled_out) {
      calls.untimeable += tally.without_time;
    }
  }
}

void SampledOutWork::end_frame(const Frame& frame) {
  if (frame.settled && frame.sampled_out) count_frame_left_out();
  for (const auto& [entry, calls] : open_) {
    if (!frame.settled) break;
    Stratum& stratum = entry->second;
    (frame.sampled_out ? stratum.left_out[runs_ - 1] : stratum.seen).add(calls);
    (frame.index == 0 ? stratum.first_frame : stratum.rates[runs_ - 1]).add(calls.timed);
  }
  open_.clear();
}

SampledOut& SampledOutWork::record_of(GroupIndex group) {
  std::optional<SampledOut>& record = grouping_.entries()[group].group.sampled_out;
  return record ? *record : record.emplace();
}

void SampledOutWork::count_frame_left_out() {
  std::map<GroupIndex, uint64_t> calls_of;
  for (const auto& [entry, calls] : open_) {
    for (const GroupIndex group : std::get<0>(entry->first)) calls_of[group] += calls.all;
  }
  for (const auto& [group, calls] : calls_of) {
    SampledOut& record = record_of(group);
    record.content.add({.frames = 1, .calls = calls, .min_calls = calls, .max_calls = calls});
    ++record.runs[runs_ - 1].frames;
  }
}

void SampledOutWork::estimate(const Kind& kind, const Stratum& stratum) {
  Rate pooled;
  for (const auto& [run, rate] : stratum.rates) pooled.add(rate);
  if (pooled.volume == 0) pooled = stratum.first_frame;
  const Calls& seen = stratum.seen;
  const auto share_of = [&seen](uint64_t calls) {
    return static_cast<double>(calls) / static_cast<double>(std::max<uint64_t>(seen.all, 1));
  };

  for (const auto& [run, calls] : stratum.left_out) {
    const auto own = stratum.rates.find(run);
    const Rate rate = own != stratum.rates.end() && own->second.volume > 0 ? own->second : pooled;
    const double timed_volume = calls.volume * (1 - share_of(seen.unselected + seen.untimeable));
    const uint64_t never_seen = seen.all == 0 && rate.volume == 0 ? calls.all - calls.unselected : 0;
    Launches launches = grouping_.launch(std::get<1>(kind));
    launches.sizes = calls.sizes;
    const uint64_t missed = launches.code.empty() ? 0 : never_seen - std::min(never_seen, calls.untimeable);
    const uint64_t untimed =
        never_seen - missed + std::llround(share_of(seen.untimeable) * static_cast<double>(calls.all));

    for (const GroupIndex group : std::get<0>(kind)) {
      SampledOut& record = record_of(group);
      if (rate.volume > 0) {
        record.runs[run].ns += rate.ns / rate.volume * timed_volume;
        record.runs[run].running_ns += rate.running_ns / rate.volume * timed_volume;
      }
      record.in_batches |= seen.batched > 0;
      record.missed_calls += missed;
      record.content.untimed_calls += untimed;
      if (group != kTotal) record.content.add(launches);
    }
  }
}

void SampledOutWork::finish() {
  for (const auto& [kind, stratum] : strata_) estimate(kind, stratum);
}

}  // namespace wr::analysis
