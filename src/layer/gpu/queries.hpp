#pragma once

#include <array>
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

/// Hands out chunks of query slots. Threads take them from different shelves, so they share no lock.
class QueryPools {
 public:
  explicit QueryPools(const Driver& driver) : driver_(driver) {}

  static size_t own_shelf();
  std::optional<QueryRange> take(size_t shelf, QueryKind kind, bool large);
  /// Calls nothing in Vulkan, so any thread may, even after `destroy`.
  void give_back(size_t shelf, QueryKind kind, const std::vector<QueryRange>& chunks);
  void destroy();

 private:
  struct alignas(64) Shelf {
    std::mutex mutex;
    std::array<std::array<std::vector<QueryRange>, 2>, kQueryKinds> free;
    std::vector<VkQueryPool> pools;
  };

  const Driver& driver_;
  std::array<Shelf, 16> shelves_;
};

/// The slots of one kind that one recording uses.
class Queries {
 public:
  Queries(std::shared_ptr<QueryPools> pools, Budget& budget, QueryKind kind, Need need = Need::work_times,
          uint32_t expected = 0);
  Queries(const Queries&) = delete;
  Queries& operator=(const Queries&) = delete;
  ~Queries();

  /// In a multiview pass a query takes a slot for each view.
  Measured<QueryRange> next(uint32_t views);
  /// That `copy` gives.
  uint32_t results() const { return results_; }
  uint32_t words() const { return results_ * result_words(kind_); }

  void reset(InjectedCommands& script) const;
  void copy(InjectedCommands& script, step::Place to, VkQueryResultFlags wait = VK_QUERY_RESULT_WAIT_BIT) const;

 private:
  std::shared_ptr<QueryPools> pools_;
  QueryKind kind_;
  size_t shelf_ = QueryPools::own_shelf();
  Need need_;
  uint32_t expected_;
  std::vector<QueryRange> chunks_;
  QueryRange unused_;
  std::vector<QueryRange> used_;
  std::vector<QueryRange> written_;
  uint32_t results_ = 0;
  Charge charge_;
};

}  // namespace wr::layer
