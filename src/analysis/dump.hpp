#pragma once

// Dumped bytes read as numbers: their counts, and their picture.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shader/scalar.hpp"

namespace wr::analysis {

/// One number within a texel.
struct Channel {
  char name = 0;        ///< R, G, B, A, D or S. 0 in a plain buffer.
  uint32_t offset = 0;  ///< In bits.
  uint32_t bits = 0;
  shader::Kind kind = shader::Kind::real;  ///< A real of 10 or 11 bits is an unsigned half with a shorter fraction.
  bool normalized = false;

  uint64_t raw(const char* texel) const;
  shader::Scalar scalar(uint64_t raw) const;
  double number(uint64_t raw) const;
};

struct ElementLayout {
  std::string name;
  uint32_t bytes = 0;  ///< Of one texel.
  std::vector<Channel> channels;

  /// Reads `float32` or `f32`, and so on for int8 to uint64, float16, float64 and bfloat16. Throws Error on any other.
  static ElementLayout of_type(std::string_view type);
  /// From a VkFormat's name, which spells out its channels. Nothing for compressed, planar and shared-exponent ones.
  /// The headers' tables of channels are no substitute: Debian 12's are wrong for R64G64, B10G11R11 and B5G5R5A1.
  static std::optional<ElementLayout> of_format(std::string_view format);
};

/// An element is one channel of one texel.
struct ElementCounts {
  uint64_t elements = 0;
  uint64_t zero = 0;
  uint64_t nan = 0;
  uint64_t infinite = 0;
  uint64_t changed = 0;            ///< In their bits.
  std::optional<uint64_t> lowest;  ///< The raw bits of the least finite element.
  std::optional<uint64_t> highest;
  std::optional<uint64_t> first_not_finite;  ///< These two count texels.
  std::optional<uint64_t> first_changed;
};

/// One for each channel. `other` is the same resource at the other moment, or empty. A last partial texel is left out.
std::vector<ElementCounts> count_elements(std::string_view bytes, std::string_view other, const ElementLayout& layout);

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::string rgba;
  double black = 0;  ///< The values that the two ends of the scale stand for.
  double white = 1;
};

/// NaN is magenta and infinity cyan. The scale is 0 to 1, widened to hold every finite value; 8-bit integers keep
/// their own. Alpha that is zero throughout is ignored, since it would hide everything.
Picture picture_of(std::string_view bytes, const ElementLayout& layout, uint32_t width);

}  // namespace wr::analysis
