#pragma once

// A SPIR-V parser that passes over what it does not know, since programs use extensions newer than any library.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "spirv/walker.hpp"
#include "trace/error.hpp"
#include "trace/measured.hpp"

namespace wr::shader {

using spirv::kHeaderWords;
inline constexpr size_t kMaxModuleBytes = size_t{64} << 20;
inline constexpr size_t kMaxDecorations = size_t{1} << 20;
inline constexpr size_t kMaxNameBytes = 1024;  ///< Longer names are cut.

/// The module is malformed, or past a limit.
struct Unreadable : Error {
  explicit Unreadable(const std::string& problem, Unavailable why = Unavailable::unreadable_shader)
      : Error(problem), reason(why) {}
  Unavailable reason;
};

struct Instruction : spirv::Instruction {
  uint32_t type = 0;  ///< This and `result` are 0 if it has none.
  uint32_t result = 0;

  /// Word 0 holds the opcode. Throws Unreadable past the end.
  uint32_t operator[](size_t word) const;
  std::string text(size_t word) const { return std::string(string_at(word)); }
};

struct EntryPoint {
  std::string name;
  uint32_t model = 0;
  uint32_t function = 0;

  /// The VkShaderStageFlagBits, or 0 for a model that Vulkan lacks.
  uint32_t stage() const;
};

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
bool has_magic(std::string_view bytes);
/// In the host's byte order. Throws Unreadable if they can't be a module.
std::vector<uint32_t> words_of(std::string_view bytes);

class Module {
 public:
  static constexpr uint32_t kWhole = 0xffffffff;                   ///< In place of a member's index.
  using DecorationKey = std::tuple<uint32_t, uint32_t, uint32_t>;  ///< Target, member, decoration.
  struct Decoration {
    std::span<const uint32_t> operands;
    bool takes_ids = false;
  };

  /// Throws Unreadable.
  explicit Module(std::string_view bytes);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const std::vector<uint32_t>& words() const { return words_; }
  std::span<const Instruction> instructions() const { return instructions_; }
  /// Those before the first function.
  std::span<const Instruction> globals() const { return instructions().first(global_count_); }
  const std::vector<EntryPoint>& entry_points() const { return entry_points_; }
  size_t index_of(const Instruction& instruction) const { return &instruction - instructions_.data(); }

  const Instruction* find(uint32_t id) const;
  /// Throws Unreadable if nothing defines it.
  const Instruction& definition(uint32_t id) const;
  /// From OpFunction to OpFunctionEnd. Throws Unreadable if the id is not a function's.
  std::span<const Instruction> function(uint32_t id) const;

  /// Empty if it has none.
  std::string name(uint32_t id, uint32_t member = kWhole) const;
  /// The decoration's first operand, or 0 if it takes none.
  std::optional<uint32_t> decoration(uint32_t id, uint32_t kind, uint32_t member = kWhole) const;
  const std::map<DecorationKey, Decoration>& decorations() const { return decorations_; }

  /// The name of the set that an extended instruction is from. Empty for any other instruction.
  std::string_view extended_set(const Instruction& instruction) const;
  /// Line information, names and non-semantic instructions, printf among them.
  bool is_debug(const Instruction& instruction) const;

 private:
  void split();
  void find_result(Instruction& instruction) const;
  void record(const Instruction& instruction);
  void apply_group(uint32_t group, uint32_t target, uint32_t member);
  void decorate(const DecorationKey& key, const Decoration& decoration);

  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  size_t global_count_ = 0;
  size_t decorations_seen_ = 0;
  std::vector<EntryPoint> entry_points_;
  std::unordered_map<uint32_t, uint32_t> definitions_;    ///< To positions in `instructions_`.
  std::unordered_map<uint32_t, uint32_t> function_ends_;  ///< Likewise.
  std::unordered_map<uint32_t, std::string> imports_;
  std::map<std::pair<uint32_t, uint32_t>, std::string> names_;
  std::map<DecorationKey, Decoration> decorations_;
};

}  // namespace wr::shader
