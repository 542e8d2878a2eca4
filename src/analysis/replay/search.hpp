#pragma once

// Finds the fastest correct one of many variants in few runs. docs/tuning.md gives the method.

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/replay/speedup.hpp"

namespace wr::analysis {

/// The variants, numbered from 0. One that has failed is never asked about again.
class SearchSubject {
 public:
  virtual ~SearchSubject() = default;

  /// Builds the variant if need be, and says whether its output is right.
  virtual bool check(size_t variant) = 0;
  /// Nothing if it failed.
  virtual std::optional<Round> time(size_t variant) = 0;
  /// It will probably not be needed again.
  virtual void release(size_t /*variant*/) {}
  /// Since the search began.
  virtual double seconds() const = 0;
  /// From 0 to 1.
  virtual void progress(double /*share*/) {}
};

struct RankedVariant {
  size_t variant = 0;
  std::vector<Round> rounds;  ///< Two or more. The winner's were all taken after it was chosen.
  bool dropped_early = false;
};

/// The correct variants, the winner first and then by their time. With `max_seconds`, some may never be checked.
std::vector<RankedVariant> search(SearchSubject& subject, size_t variants, std::optional<double> max_seconds);

}  // namespace wr::analysis
