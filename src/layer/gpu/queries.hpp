#pragma once

// The layer's query slots. QueryPools owns the Vulkan pools of one device, and any thread may use it. A Queries owns
// the chunks of one recording, and belongs to the thread that records.

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "layer/base/budget.hpp"
#include "layer/gpu/injected_commands.hpp"

namespace wr::layer {

enum class QueryKind : uint8_t { timestamp, compute_statistics, graphics_statistics };
inline constexpr size_t kQueryKinds = 3;

VkQueryPipelineStatisticFlags statistic_flags(QueryKind kind);
/// Of one query's result.
uint32_t result_words(QueryKind kind);

/// Hands out chunks of query slots. Threads take them from different shards, so they share no lock.
class QueryPools {
 public:
  QueryPools(const Driver& driver, Budget& budget) : driver_(driver), budget_(budget) {}

  static size_t own_shard();
  Measured<QueryRange> take(size_t shard, QueryKind kind, bool large, Need need);
  /// Calls nothing in Vulkan, so any thread may, even after `destroy`.
  void give_back(size_t shard, QueryKind kind, const std::vector<QueryRange>& chunks);
  /// Destroys the pools that a burst of work has left unused, so that their memory is free for other things again.
  void trim();
  void destroy();

 private:
  struct Pool {
    VkQueryPool handle = VK_NULL_HANDLE;
    uint32_t in_use = 0;  ///< Chunks.
    Charge
        charge;  ///< For the chunks that were ever handed out, since drivers spend memory on a slot once it is written.
  };
  struct Chunks {
    std::vector<QueryRange> free;
    QueryRange untouched;
  };
  struct alignas(64) Shard {
    std::mutex mutex;
    std::array<std::array<Chunks, 2>, kQueryKinds> chunks;
    std::map<uint64_t, Pool> pools;
  };

  bool add_pool(Shard& shard, QueryKind kind, QueryRange& slots);

  const Driver& driver_;
  Budget& budget_;
  std::atomic<uint64_t> serials_ = 0;
  std::atomic<uint64_t> unused_bytes_ = 0;  ///< Of the pools that have no slot in use.
  std::array<Shard, 16> shards_;
};

/// The slots of one kind that one recording uses.
class Queries {
 public:
  Queries(std::shared_ptr<QueryPools> pools, QueryKind kind, Need need = Need::work_times, uint32_t expected = 0);
  Queries(const Queries&) = delete;
  Queries& operator=(const Queries&) = delete;
  ~Queries() { give_back(); }
  /// No query may be used afterwards.
  void give_back();

  /// In a multiview pass a query takes a slot for each view.
  Measured<QueryRange> next(uint32_t views);
  /// That `copy` gives.
  uint32_t results() const { return results_; }
  uint32_t words() const { return results_ * result_words(kind_); }

  void reset(InjectedCommands& commands, Phase phase = Phase::resets) const;
  void copy(InjectedCommands& commands, step::Place to, VkQueryResultFlags wait = VK_QUERY_RESULT_WAIT_BIT) const;

 private:
  std::shared_ptr<QueryPools> pools_;
  QueryKind kind_;
  size_t shard_ = QueryPools::own_shard();
  Need need_;
  uint32_t expected_;
  std::vector<QueryRange> chunks_;
  QueryRange unused_;
  std::vector<QueryRange> used_;
  std::vector<QueryRange> written_;
  uint32_t results_ = 0;
};

}  // namespace wr::layer
