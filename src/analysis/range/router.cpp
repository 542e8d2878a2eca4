#include "analysis/range/router.hpp"

#include <algorithm>

namespace wr::analysis {
namespace {

using trace::kNone;
using trace::Site;
using trace::WorkKind;

bool was_meant_to_be_timed(const Site& site) { return site.untimed == Unavailable::none || is_loss(site.untimed); }

}  // namespace

void Router::begin_block(const trace::WorkBlock& block) {
  block_ = &block;
  grouping_.begin_block(block);
  has_batches_ = std::any_of(block.sites.begin(), block.sites.end(),
                             [](const Site& site) { return site.kind == WorkKind::batch; });
  routes_.clear();
  route_of_site_.assign(block.sites.size(), kNone);
  batches_.clear();
}

void Router::add_part(const trace::BlockPart& part) {
  if (has_batches_) add_batches(part);
  if (!busy_.needs_intervals()) return;
  if (grouping_.selects_all()) return busy_.add(*block_, part, [](size_t) { return true; });
  busy_.add(*block_, part, [this](size_t item) {
    const bool is_batch = block_->site(item).kind == WorkKind::batch;
    const uint32_t route = is_batch ? batch_at(item).interval : route_of(block_->site_of[item]);
    return !routes_[route].owners.empty();
  });
}

void Router::add_batches(const trace::BlockPart& part) {
  for (size_t item = part.first_item, end = item + part.items; item < end; ++item) {
    const Site& site = block_->site(item);
    if (site.kind != WorkKind::batch) {
      route_of(block_->site_of[item]);  // Groups must be met in the order of their work.
      continue;
    }
    const Batch& batch = batch_at(item);
    const int64_t ns = block_->duration_ns[item];
    add(batch.interval, 0, std::max<int64_t>(ns, 0), ns >= 0, ns < 0 && was_meant_to_be_timed(site));
    for (const RouteCalls& member : batch.members) {
      add(member.route, member.calls, 0, false, is_loss(routes_[member.route].site->untimed));
    }
    item += site.size[0];
  }
}

void Router::add_sites(std::span<const SiteTally> tallies) {
  for (const SiteTally& tally : tallies) {
    const Site& site = block_->sites[tally.site];
    if (site.kind == WorkKind::batch || site.in_batch) continue;
    const bool lost = tally.without_time > 0 && was_meant_to_be_timed(site);
    add(route_of(tally.site), tally.calls, tally.ns, tally.without_time < tally.calls, lost);
    if (tally.without_time > 0) {
      for (const GroupIndex group : routes_[route_of(tally.site)].owners)
        tallies_.open(group).calls_without_time += tally.without_time;
    }
    if (tallies_.with_spans() && site.kind == WorkKind::dispatch) add_spans(routes_[route_of(tally.site)], tally);
  }
}

void Router::add_spans(const Route& route, const SiteTally& tally) {
  const uint32_t unclocked = tally.calls - tally.without_time - tally.with_span;
  const Unavailable why = route.site->unclocked;
  for (const GroupIndex group : route.owners) {
    SpanSum& sum = tallies_.open_spans(group);
    add_time(sum.ns, tally.span_ns);
    add_time(sum.overlap_ns, tally.span_ns - tally.spanned_ns);
    sum.clocked += tally.with_span;
    sum.unclocked += unclocked;
    if (unclocked > 0) sum.why_unclocked = why == Unavailable::none ? Unavailable::clock_wrapped : why;
  }
}

[[gnu::always_inline]] inline void Router::add(uint32_t index, uint64_t calls, int64_t ns, bool timed, bool lost) {
  const Route& route = routes_[index];
  for (const GroupIndex group : route.owners) {
    FrameSum& sum = tallies_.open(group);
    add_time(sum.ns, ns);
    if (group == route.innermost) sum.self_ns += ns;
    sum.calls += calls;
    sum.timed |= timed;
    sum.lost |= lost;
  }
  for (const GroupIndex group : route.sharers) {
    FrameSum& sum = tallies_.open(group);
    sum.calls += calls;
    sum.shared = true;
    sum.lost |= lost;
  }
  if (calls == 0 || route.owners.empty()) return;
  RouteCalls& open = open_calls_.emplace_back();  // In place: copying a pair that was just made stalls the processor.
  open.route = index;
  open.calls = calls;
}

void Router::end_frame(bool counts) {
  if (counts) {
    for (const RouteCalls& open : open_calls_) routes_[open.route].counted_calls += open.calls;
  }
  open_calls_.clear();
}

void Router::end_block() {
  for (const Route& route : routes_) {
    add_content(
        route, route.counted_calls, [this](GroupIndex group) -> auto& { return tallies_.content(group); });
  }
  for (const RouteCalls& open : open_calls_) {
    add_content(
        routes_[open.route], open.calls, [this](GroupIndex group) -> auto& { return tallies_.open_content(group); });
  }
  open_calls_.clear();
}

template <class ContentOf>
void Router::add_content(const Route& route, uint64_t calls, ContentOf content_of) {
  if (calls == 0) return;
  const Site& site = *route.site;
  const uint32_t launch = grouping_.launch_of(site);
  const Extent size = site.indirect || site.launch == trace::Launch::none ? Extent{} : site.size;
  const bool by_design = !was_meant_to_be_timed(site);
  for (const GroupIndex group : route.owners) {
    ContentTally& content = content_of(group);
    if (group != kTotal) content.launches[launch].add(size, calls);
    if (!by_design || site.in_batch) continue;
    content.untimed[site.untimed] += calls;
    content.untimed_calls += calls;
  }
  for (const GroupIndex group : route.sharers) {
    ContentTally& content = content_of(group);
    content.launches[launch].add(size, calls);
    if (by_design) content.untimed[site.untimed] += calls;
  }
}

uint32_t Router::resolve_site(uint32_t site) {
  Membership membership = grouping_.membership(block_->sites[site]);
  const GroupIndex innermost = membership.rows.empty() ? kNone : membership.rows.back();
  if (membership.variant != kNone) membership.rows.push_back(membership.variant);
  route_of_site_[site] =
      add_route({.owners = std::move(membership.rows), .innermost = innermost, .site = &block_->sites[site]});
  return route_of_site_[site];
}

uint32_t Router::add_route(Route route) {
  routes_.push_back(std::move(route));
  return routes_.size() - 1;
}

const Router::Batch& Router::batch_at(size_t item) {
  const std::span<const uint32_t> members(block_->site_of.data() + item + 1, block_->site(item).size[0]);
  const std::string_view key(reinterpret_cast<const char*>(members.data()), members.size_bytes());
  const auto known = batches_.find(key);
  return known != batches_.end() ? known->second : batches_.emplace(key, resolve_batch(members)).first->second;
}

Router::Batch Router::resolve_batch(std::span<const uint32_t> members) {
  std::vector<const Site*> sites;
  std::vector<uint64_t> calls;
  std::unordered_map<uint32_t, size_t> position;
  std::vector<Route> own;  // As each member would go if it had an interval to itself.
  for (const uint32_t site : members) {
    const auto [entry, fresh] = position.try_emplace(site, sites.size());
    if (fresh) {
      sites.push_back(&block_->sites[site]);
      calls.push_back(0);
      const uint32_t route = route_of(site);
      own.push_back(routes_[route]);
    }
    ++calls[entry->second];
  }
  if (std::all_of(own.begin(), own.end(), [](const Route& route) { return route.owners.empty(); })) {
    return {.interval = add_route({})};
  }

  Route interval{.owners = own.front().owners, .innermost = own.front().innermost};
  bool mixed = false;
  for (const Route& route : own) {
    const auto common =
        std::mismatch(interval.owners.begin(), interval.owners.end(), route.owners.begin(), route.owners.end());
    interval.owners.erase(common.first, interval.owners.end());
    mixed |= route.innermost != interval.innermost;
  }
  if (interval.owners.empty()) interval.owners = {kTotal};
  const size_t common = interval.owners.size();
  // A batch that only stands in for lost times is no row: its members' groups are incomplete instead.
  const bool lost = std::any_of(sites.begin(), sites.end(), [](const Site* site) { return is_loss(site->untimed); });
  if (mixed && !lost) {
    interval.innermost = grouping_.batch_group(sites, interval.owners.back());
    interval.owners.push_back(interval.innermost);
  }

  Batch batch{.interval = add_route(interval)};
  for (size_t i = 0; i < own.size(); ++i) {
    const std::vector<GroupIndex>& groups = own[i].owners;
    Route member{.owners = interval.owners, .site = sites[i]};
    if (groups.size() > common) member.sharers.assign(groups.begin() + static_cast<ptrdiff_t>(common), groups.end());
    batch.members.push_back({add_route(std::move(member)), calls[i]});
  }
  return batch;
}

}  // namespace wr::analysis
