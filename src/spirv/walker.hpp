#pragma once

// Splits a module into instructions. It borrows the words, allocates nothing, and is safe on any of them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace wr::spirv {

inline constexpr size_t kHeaderWords = 5;
inline constexpr size_t kMaxInstructionWords = 0xffff;

constexpr uint32_t first_word(uint32_t op, size_t words) { return static_cast<uint32_t>(words) << 16 | op; }
constexpr size_t claimed_words(uint32_t first_word) { return first_word >> 16; }

struct Instruction {
  std::span<const uint32_t> words;  ///< Word 0 holds the opcode.
  uint32_t offset = 0;              ///< In words from the start of the module.
  uint32_t op = 0;

  size_t size() const { return words.size(); }
  /// Gives 0, which is no id, past the end.
  uint32_t word(size_t index) const { return index < size() ? words[index] : 0; }
  std::span<const uint32_t> from(size_t index) const { return words.subspan(std::min(index, size())); }
  /// The string that starts at this word. One with no terminator ends with the instruction.
  std::string_view string_at(size_t index) const {
    const std::string_view bytes(reinterpret_cast<const char*>(from(index).data()), from(index).size_bytes());
    return bytes.substr(0, bytes.find('\0'));
  }
  /// The index of the first word after the string that starts at this word.
  size_t after_string(size_t index) const { return std::min(index + string_at(index).size() / 4 + 1, size()); }
};

/// Calls `visit` with each instruction after the header, up to the first whose length is impossible. Returns the offset
/// at which it stopped, which is `words.size()` if all of them were whole.
template <class Visit>
size_t walk(std::span<const uint32_t> words, Visit&& visit) {
  size_t offset = kHeaderWords;
  while (offset < words.size()) {
    const size_t size = claimed_words(words[offset]);
    if (size == 0 || size > words.size() - offset) break;
    visit(Instruction{words.subspan(offset, size), static_cast<uint32_t>(offset), words[offset] & 0xffff});
    offset += size;
  }
  return offset;
}

}  // namespace wr::spirv
