#pragma once

// Runs straight-line code for every invocation at once, as far as is needed to decide branches.

#include <array>
#include <map>
#include <unordered_map>

#include "shader/bounds.hpp"
#include "shader/operations.hpp"
#include "shader/push_constants.hpp"

namespace wr::shader {

/// Scalars and short vectors are followed. A value with no components stands for anything else.
struct Value {
  static constexpr size_t kMaxComponents = 4;
  static constexpr uint32_t kAll = 0xffffffff;      ///< As a component: the pointer is to the whole variable.
  static constexpr uint32_t kUnknown = 0xfffffffe;  ///< As a component.

  size_t size = 0;
  std::array<Bounds, kMaxComponents> components;

  // For a pointer.
  uint32_t variable = 0;  ///< 0 if it is not known.
  uint32_t component = kAll;
  Place pushed;  ///< Has a type if this is a known place in the push constants, or an aggregate loaded from there.
};

/// The components that are known of variables, by id and index.
using Memory = std::map<std::pair<uint32_t, uint32_t>, Bounds>;

class Evaluator {
 public:
  Evaluator(const Program& program, const Launch& launch) : program_(program), launch_(launch) {}

  /// Any instruction but a branch, a phi or a call. Throws Unreadable.
  void execute(const Instruction& instruction, Memory& memory);

  const Value& value(uint32_t id);
  void set(uint32_t id, const Value& value) { values_[id] = value; }
  /// Gives an instruction's result a value about which nothing is known.
  void forget(const Instruction& instruction);

  void store(Memory& memory, uint32_t id, const Value& value) const;
  /// What is not in memory gets a symbol there.
  Value load(Memory& memory, uint32_t id, const Type& type);
  static void erase(Memory& memory, uint32_t id) {
    memory.erase(memory.lower_bound({id, 0}), memory.upper_bound({id, Value::kAll}));
  }
  /// Keeps what holds in both.
  void join(Memory& into, const Memory& other);

 private:
  uint64_t fresh_symbol() { return symbols_ += 2; }  // Even, so never one from symbol_of.
  Value unknown(const Type& type);
  Value constant(const Constant& constant);
  Value access(const Instruction& chain);
  Value load_through(const Instruction& instruction, Memory& memory);
  void store_through(uint32_t pointer, const Value& object, Memory& memory);
  Value pushed(const Place& place);
  Value array_length(const Instruction& instruction);
  Bounds built_in(uint32_t kind, uint32_t axis);
  Value compute(const Instruction& instruction, const Type& result);
  Value rearrange(const Instruction& instruction, const Type& result);
  Value extended(const Instruction& instruction, const Type& result);

  const Program& program_;
  const Launch& launch_;
  std::unordered_map<uint32_t, Value> values_;
  uint64_t symbols_ = 0;
};

}  // namespace wr::shader
