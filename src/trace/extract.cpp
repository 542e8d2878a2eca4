#include "trace/extract.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "trace/format_traits.hpp"

namespace wr::trace {

ExtractPattern::ExtractPattern(std::string_view text) : pattern(text) {
  const size_t mark = text.rfind('#');
  if (mark == std::string_view::npos) return;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data() + mark + 1, text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return;
  pattern.resize(mark);
  ordinal = number;
}

void find_addresses(std::string_view bytes, size_t first, size_t step, std::span<const ExtractAddress> buffers,
                    const std::function<void(size_t, size_t)>& visit) {
  if (buffers.empty()) return;
  uint64_t highest = 0;
  for (const ExtractAddress& buffer : buffers) highest = std::max(highest, buffer.address + buffer.size);
  for (size_t offset = first; offset + sizeof(uint64_t) <= bytes.size(); offset += step) {
    uint64_t number = 0;
    std::memcpy(&number, &bytes[offset], sizeof number);
    if (number < buffers.front().address || number > highest) continue;
    // Buffers may lie inside others, so the nearest start is not always the one.
    auto index =
        static_cast<size_t>(std::ranges::upper_bound(buffers, number, {}, &ExtractAddress::address) - buffers.begin());
    while (index > 0 && number - buffers[index - 1].address > buffers[index - 1].size) --index;
    if (index == 0) continue;
    visit(offset, index - 1);
    if (step < sizeof number) offset += sizeof number - step;
  }
}

uint64_t layer_bytes(const ExtractImage& image, uint32_t mip) {
  return packed_bytes(copied_format(image.shape.format, image.aspect), mip_extent(image.shape.extent, mip));
}

}  // namespace wr::trace
