#pragma once

// Compares what two runs of a dispatch left in its buffers and images, in the shader's own types.

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/dump.hpp"
#include "analysis/replay/block_layout.hpp"

namespace wr::analysis {

/// A real number is close enough if it is within absolute + relative * |expected|.
struct Tolerance {
  double relative = 0;
  double absolute = 0;

  bool is_exact() const { return relative == 0 && absolute == 0; }
};

/// From the best to the worst.
enum class OutputMatch { exact, within_tolerance, differs };
std::string_view name_of(OutputMatch match);

/// A buffer or image that a dispatch could write.
struct OutputView {
  uint32_t set = 0;  ///< Or Dump::kByAddress.
  uint32_t binding = 0;
  uint32_t element = 0;
  std::string name;
  uint32_t region = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool written = false;  ///< Whether the original shader has a store to it.
  bool type_assumed = false;
  std::shared_ptr<const BlockLayout> block;  ///< It has either this or `texels`.
  std::optional<ElementLayout> texels;
  std::array<uint32_t, 3> extent{};  ///< Of an image, with layers counted as depth.

  /// As in `0.1`, `0.1.100` or `address.0`.
  std::string slot() const;
};

struct ElementDifference {
  std::string name;    ///< As in `out[37].x`, or `picture(3,1,0).G`.
  uint64_t index = 0;  ///< Of the texel, or into the outermost array.
  uint64_t offset = 0;
  std::string type;
  shader::Literal expected;
  shader::Literal actual;
};

struct ResourceDifference {
  OutputView view;
  uint64_t differing = 0;    ///< Beyond the tolerance.
  uint64_t inexact = 0;      ///< With other bits, so those too.
  ElementDifference first;   ///< Beyond the tolerance, or else with other bits.
  double largest_error = 0;  ///< These two are infinite where a NaN or an infinity stands against a number.
  double largest_relative_error = 0;
};

struct OutputCheck {
  OutputMatch match = OutputMatch::exact;
  std::vector<ResourceDifference> resources;
  bool varies = false;  ///< Its own runs do not give the same bits.
  /// The differences showed only in the run whose outputs started with other contents.
  bool with_inverted_outputs = false;
  std::vector<std::string> overruns;  ///< The slots past whose end it writes. A variant's leave out the original's.
};

/// `expected` and `actual` have the bytes of each region. Where views overlap, a byte counts for the first of them.
OutputCheck compare_outputs(std::span<const OutputView> views, std::span<const std::string_view> expected,
                            std::span<const std::string_view> actual, const Tolerance& tolerance);

}  // namespace wr::analysis
