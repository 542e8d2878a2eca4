#include "layer/gpu/queries.hpp"

#include <algorithm>
#include <bit>

namespace wr::layer {
namespace {

/// Most command buffers need few stamps, and each chunk of a long one costs a reset and a copy on the GPU.
constexpr uint32_t kSmallChunk = 64;
constexpr uint32_t kLargeChunk = 1024;
constexpr uint32_t kPoolSlots = 2048;
constexpr uint64_t kBytesPerResultWord = 16;  // What drivers spend, about.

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

size_t QueryPools::own_shelf() {
  static std::atomic<size_t> threads = 0;
  static thread_local const size_t shelf = threads++ % std::tuple_size_v<decltype(shelves_)>;
  return shelf;
}

std::optional<QueryRange> QueryPools::take(size_t shelf, QueryKind kind, bool large) {
  const std::lock_guard lock(shelves_[shelf].mutex);
  std::vector<QueryRange>& free = shelves_[shelf].free[static_cast<size_t>(kind)][large ? 1 : 0];
  if (free.empty()) {
    const OwnCalls own;
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
        .queryType = kind == QueryKind::timestamp ? VK_QUERY_TYPE_TIMESTAMP : VK_QUERY_TYPE_PIPELINE_STATISTICS,
        .queryCount = kPoolSlots,
        .pipelineStatistics = statistic_flags(kind)};
    VkQueryPool pool = VK_NULL_HANDLE;
    if (driver_.CreateQueryPool(driver_.device, &info, nullptr, &pool) != VK_SUCCESS) return std::nullopt;
    shelves_[shelf].pools.push_back(pool);
    const uint32_t size = large ? kLargeChunk : kSmallChunk;
    for (uint32_t end = kPoolSlots; end > 0; end -= size) free.push_back({pool, end - size, size});
  }
  const QueryRange chunk = free.back();
  free.pop_back();
  return chunk;
}

void QueryPools::give_back(size_t shelf, QueryKind kind, const std::vector<QueryRange>& chunks) {
  const std::lock_guard lock(shelves_[shelf].mutex);
  std::for_each(chunks.rbegin(), chunks.rend(), [&](const QueryRange& chunk) {
    shelves_[shelf].free[static_cast<size_t>(kind)][chunk.count == kLargeChunk ? 1 : 0].push_back(chunk);
  });
}

void QueryPools::destroy() {
  for (Shelf& shelf : shelves_) {
    for (VkQueryPool pool : std::exchange(shelf.pools, {})) driver_.DestroyQueryPool(driver_.device, pool, nullptr);
  }
}

Queries::Queries(std::shared_ptr<QueryPools> pools, Budget& budget, QueryKind kind, Need need, uint32_t expected)
    : pools_(std::move(pools)), kind_(kind), need_(need), expected_(expected), charge_(budget) {}

Queries::~Queries() {
  if (!chunks_.empty()) pools_->give_back(shelf_, kind_, chunks_);
}

Measured<QueryRange> Queries::next(uint32_t views) {
  if (unused_.count < views) {
    const bool large = chunks_.size() > 1 || expected_ > 2 * kSmallChunk;
    const uint64_t bytes = kBytesPerResultWord * result_words(kind_) * (large ? kLargeChunk : kSmallChunk);
    if (!charge_.budget().allows(need_, bytes)) return Unavailable::budget;
    const std::optional<QueryRange> chunk = pools_->take(shelf_, kind_, large);
    if (!chunk) return Unavailable::allocation_failed;
    charge_.add(bytes);
    unused_ = chunks_.emplace_back(*chunk);
  }
  const QueryRange query{unused_.pool, unused_.first, views};
  unused_.first += views;
  unused_.count -= views;
  extend(used_, query);
  // Drivers may give the views' statistics apart, but the first timestamp stands for all.
  const uint32_t results = kind_ == QueryKind::timestamp ? 1 : views;
  extend(written_, {query.pool, query.first, results});
  results_ += results;
  return query;
}

void Queries::reset(InjectedCommands& script) const {
  for (const QueryRange& range : used_) script.emplace_back(step::Reset{range});
}

void Queries::copy(InjectedCommands& script, step::Place to, VkQueryResultFlags wait) const {
  const VkDeviceSize stride = result_words(kind_) * sizeof(uint64_t);
  for (const QueryRange& range : written_) {
    script.emplace_back(step::CopyResults{range, to, stride, wait});
    to.offset += range.count * stride;
  }
}

}  // namespace wr::layer
