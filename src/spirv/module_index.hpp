#pragma once

// A module that a pass may rewrite, divided into its sections, with its ids and decorations indexed.

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "spirv/refusal.hpp"
#include "spirv/walker.hpp"

namespace wr::spirv {

/// In the order in which a module has them.
enum class Section {
  capabilities,
  extensions,
  imports,
  memory_model,
  entry_points,
  execution_modes,
  debug,
  annotations,
  globals,
  functions
};

constexpr uint32_t version_1(uint32_t minor) { return 0x10000 | minor << 8; }

class ModuleIndex {
 public:
  static constexpr uint32_t kWhole = UINT32_MAX;  ///< In place of a member's index.
  static constexpr uint32_t kMaxBound = 0x3fffff;

  /// Borrows the words. Throws Refused unless it knows every extension and instruction. It does not validate: a module
  /// that is invalid in other ways is safe to index and to rewrite, and stays invalid.
  explicit ModuleIndex(std::span<const uint32_t> words);

  std::span<const uint32_t> words() const { return words_; }
  uint32_t version() const { return words_[1]; }
  uint32_t bound() const { return words_[3]; }

  std::span<const Instruction> section(Section section) const;
  Section section_of(const Instruction& instruction) const;
  /// The offset of the first word after the section.
  uint32_t end_of(Section section) const;

  /// Throws Refused if nothing defines it.
  const Instruction& definition(uint32_t id) const;
  /// From OpFunction to OpFunctionEnd. Throws Refused if the id is not a function's.
  std::span<const Instruction> function(uint32_t id) const;
  /// The decoration's first operand, or 0 if it takes none.
  std::optional<uint32_t> decoration(uint32_t id, uint32_t kind, uint32_t member = kWhole) const;

 private:
  void add(const Instruction& instruction, Section& section);
  void check_functions() const;

  std::span<const uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::array<size_t, static_cast<size_t>(Section::functions) + 2> starts_{};  // Positions in `instructions_`.
  // Sorted lists, since chosen ids could make a hash table slow, and a table by id is as large as the header claims.
  std::vector<std::pair<uint32_t, uint32_t>> definitions_;  // Id, position.
  std::vector<std::array<uint32_t, 4>> decorations_;        // Target, member, decoration, operand.
};

}  // namespace wr::spirv
