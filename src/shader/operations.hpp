#pragma once

// What one invocation does, counted from the SPIR-V as it stands, before the driver optimizes it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "shader/reflection.hpp"

namespace wr::shader {

inline constexpr uint64_t kMaxCountingSteps = uint64_t{1} << 23;

enum class Count {
  flops,          ///< Additions, multiplications and divisions. A fused multiply-add is two.
  float64_flops,  ///< Those among them.
  math_calls,     ///< Square roots, sines, minimums and the like, for each component.
  integer_ops,
  subgroup_ops,
  bytes_read,  ///< Of storage buffers, and of images whose format is known.
  bytes_written,
  uniform_bytes_read,
  shared_bytes_read,
  shared_bytes_written,
  unsized_texels,  ///< Read, sampled or written in a format that is not known.
  atomics,
  barriers,
};
inline constexpr std::array kCountNames{
    "flops",         "float64_flops",      "math_calls",        "integer_ops",          "subgroup_ops",   "bytes_read",
    "bytes_written", "uniform_bytes_read", "shared_bytes_read", "shared_bytes_written", "unsized_texels", "atomics",
    "barriers"};

struct Counts {
  std::array<uint64_t, kCountNames.size()> values{};

  uint64_t& operator[](Count count) { return values[static_cast<size_t>(count)]; }
  uint64_t operator[](Count count) const { return values[static_cast<size_t>(count)]; }
  bool operator==(const Counts&) const = default;
};

struct Operations {
  Counts counts;
  bool exact = true;           ///< False if paths differ: each count is then that of the path on which it is largest.
  bool reads_unsized = false;  ///< If so, the bytes read are not known. `writes_unsized` is alike.
  bool writes_unsized = false;
  bool operator==(const Operations&) const = default;
};

/// Of the images that one access may be to.
struct TexelBytes {
  uint32_t least = 0;
  uint32_t most = 0;

  TexelBytes joined(const TexelBytes& other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  auto operator<=>(const TexelBytes&) const = default;
};
using TexelSizes = std::map<std::pair<uint32_t, uint32_t>, TexelBytes>;  ///< By set and binding.

/// What is known of a dispatch.
struct Launch {
  std::optional<Extent> groups;
  const trace::WorkState* state = nullptr;
  uint32_t subgroup_size = 0;
  TexelSizes texel_bytes;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> buffer_bytes;  ///< By set and binding, where that has one buffer.
  bool is_from_wgsl = false;  ///< Then the checks that naga adds are not counted, since the author did not write them.
};

/// `loop_not_fixed` if a trip count depends on data, or differs by more than one between invocations; `unsupported`
/// for an instruction whose cost is not known; `too_large` past `max_steps`.
Measured<Operations> count_operations(const Program& program, const Launch& launch,
                                      uint64_t max_steps = kMaxCountingSteps);

Measured<uint64_t> invocations_in(const Measured<Extent>& extent);

}  // namespace wr::shader
