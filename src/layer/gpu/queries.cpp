#include "layer/gpu/queries.hpp"

#include <algorithm>
#include <bit>

namespace wr::layer {
namespace {

/// Most command buffers need few stamps, and each chunk of a long one costs a reset and a copy on the GPU.
constexpr uint32_t kSmallChunk = 64;
constexpr uint32_t kLargeChunk = 1024;
constexpr uint32_t kPoolSlots = 2048;

void extend(std::vector<QueryRange>& ranges, const QueryRange& more) {
  if (!ranges.empty() && ranges.back().pool == more.pool && ranges.back().first + ranges.back().count == more.first) {
    ranges.back().count += more.count;
  } else {
    ranges.push_back(more);
  }
}

}  // namespace

VkQueryPipelineStatisticFlags statistic_flags(QueryKind kind) {
  // A queue without graphics allows no query that counts any.
  if (kind == QueryKind::compute_statistics) return VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
  if (kind == QueryKind::timestamp) return 0;
  return VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
         VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
         VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
         VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT | VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT |
         VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT;
}

uint32_t result_words(QueryKind kind) {
  return kind == QueryKind::timestamp ? 1 : static_cast<uint32_t>(std::popcount(statistic_flags(kind)));
}

size_t QueryPools::own_shard() {
  static std::atomic<size_t> threads = 0;
  static thread_local const size_t shard = threads++ % std::tuple_size_v<decltype(shards_)>;
  return shard;
}

bool QueryPools::add_pool(Shard& shard, QueryKind kind, QueryRange& slots) {
  const OwnCalls own;
  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
      .queryType = kind == QueryKind::timestamp ? VK_QUERY_TYPE_TIMESTAMP : VK_QUERY_TYPE_PIPELINE_STATISTICS,
      .queryCount = kPoolSlots,
      .pipelineStatistics = statistic_flags(kind)};
  VkQueryPool pool = VK_NULL_HANDLE;
  if (driver_.CreateQueryPool(driver_.device, &info, nullptr, &pool) != VK_SUCCESS) return false;
  slots = {pool, 0, kPoolSlots, ++serials_};
  shard.pools[slots.pool_serial] = {.handle = pool, .charge = Charge(budget_)};
  return true;
}

Measured<QueryRange> QueryPools::take(size_t index, QueryKind kind, bool large, Need need) {
  Shard& shard = shards_[index];
  const std::lock_guard lock(shard.mutex);
  auto& [free, untouched] = shard.chunks[static_cast<size_t>(kind)][large ? 1 : 0];
  const uint32_t size = large ? kLargeChunk : kSmallChunk;
  uint64_t new_bytes = 0;
  if (free.empty()) {
    new_bytes = size * (driver_.bytes_per_query + result_words(kind) * sizeof(uint64_t));
    if (!budget_.allows(need, new_bytes)) return Unavailable::budget;
    if (untouched.count == 0 && !add_pool(shard, kind, untouched)) return Unavailable::allocation_failed;
    free.emplace_back(untouched).count = size;
    untouched.first += size;
    untouched.count -= size;
  }
  const QueryRange chunk = free.back();
  free.pop_back();
  Pool& pool = shard.pools.at(chunk.pool_serial);
  if (pool.in_use++ == 0) unused_bytes_ -= pool.charge.bytes();
  pool.charge.add(new_bytes);
  return chunk;
}

void QueryPools::give_back(size_t index, QueryKind kind, const std::vector<QueryRange>& chunks) {
  Shard& shard = shards_[index];
  const std::lock_guard lock(shard.mutex);
  // Backwards, so that the next recording gets them in the same order and its injected commands can be reused.
  std::for_each(chunks.rbegin(), chunks.rend(), [&](const QueryRange& chunk) {
    const auto pool = shard.pools.find(chunk.pool_serial);
    if (pool == shard.pools.end()) return;
    if (--pool->second.in_use == 0) unused_bytes_ += pool->second.charge.bytes();
    shard.chunks[static_cast<size_t>(kind)][chunk.count == kLargeChunk ? 1 : 0].free.push_back(chunk);
  });
}

void QueryPools::trim() {
  const auto has_too_many = [this] { return unused_bytes_.load(std::memory_order_relaxed) > budget_.limit() / 8; };
  for (size_t index = 0; has_too_many() && index < shards_.size(); ++index) {
    const OwnCalls own;
    Shard& shard = shards_[index];
    const std::lock_guard lock(shard.mutex);
    std::erase_if(shard.pools, [&](const auto& entry) {
      if (entry.second.in_use > 0 || !has_too_many()) return false;
      driver_.DestroyQueryPool(driver_.device, entry.second.handle, nullptr);
      unused_bytes_ -= entry.second.charge.bytes();
      return true;
    });
    const auto is_gone = [&shard](const QueryRange& range) { return !shard.pools.contains(range.pool_serial); };
    for (auto& sizes : shard.chunks) {
      for (Chunks& chunks : sizes) {
        std::erase_if(chunks.free, is_gone);
        if (is_gone(chunks.untouched)) chunks.untouched = {};
      }
    }
  }
}

void QueryPools::destroy() {
  for (Shard& shard : shards_) {
    const std::lock_guard lock(shard.mutex);
    for (const auto& [serial, pool] : std::exchange(shard.pools, {}))
      driver_.DestroyQueryPool(driver_.device, pool.handle, nullptr);
  }
}

Queries::Queries(std::shared_ptr<QueryPools> pools, QueryKind kind, Need need, uint32_t expected)
    : pools_(std::move(pools)), kind_(kind), need_(need), expected_(expected) {}

void Queries::give_back() {
  if (!chunks_.empty()) pools_->give_back(shard_, kind_, chunks_);
  chunks_.clear();
}

Measured<QueryRange> Queries::next(uint32_t views) {
  if (unused_.count < views) {
    const Measured<QueryRange> chunk =
        pools_->take(shard_, kind_, chunks_.size() > 1 || expected_ > 2 * kSmallChunk, need_);
    if (std::holds_alternative<Unavailable>(chunk)) return chunk;
    unused_ = chunks_.emplace_back(std::get<QueryRange>(chunk));
  }
  const QueryRange query{unused_.pool, unused_.first, views, unused_.pool_serial};
  unused_.first += views;
  unused_.count -= views;
  extend(used_, query);
  // Drivers may give the views' statistics apart, but the first timestamp stands for all.
  const uint32_t results = kind_ == QueryKind::timestamp ? 1 : views;
  extend(written_, {query.pool, query.first, results, query.pool_serial});
  results_ += results;
  return query;
}

void Queries::reset(InjectedCommands& commands, Phase phase) const {
  for (const QueryRange& range : used_) commands.add(phase, step::Reset{range});
}

void Queries::copy(InjectedCommands& commands, step::Place to, VkQueryResultFlags wait) const {
  const VkDeviceSize stride = result_words(kind_) * sizeof(uint64_t);
  for (const QueryRange& range : written_) {
    commands.add(Phase::copies, step::CopyResults{range, to, stride, wait});
    to.offset += range.count * stride;
  }
}

}  // namespace wr::layer
