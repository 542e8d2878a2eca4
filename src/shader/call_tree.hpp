#pragma once

// The code that an entry point can run after specialization, with each function seen once for each place that calls it.

#include <deque>
#include <map>

#include "shader/control_flow.hpp"

namespace wr::shader {

/// One way of reaching a function.
struct Call {
  const ControlFlow* flow = nullptr;
  uint32_t function = 0;
  const Call* caller = nullptr;              ///< Null for the entry point.
  const Instruction* instruction = nullptr;  ///< The OpFunctionCall, and the caller's block that holds it.
  const ControlFlow::Block* block = nullptr;
  bool in_loop = false;
  uint32_t depth = 0;
};

/// An id, and the call in which it has its value.
struct CallValue {
  const Call* call = nullptr;
  const Instruction* definition = nullptr;
};

class CallTree {
 public:
  /// Past a limit, a function is seen only once inside loops and once outside. Throws Unreadable.
  explicit CallTree(const Program& program);

  const std::deque<Call>& calls() const { return calls_; }
  /// For a parameter, the argument that its callers passed.
  CallValue resolve(const Call& call, uint32_t id) const;
  /// The variable that a pointer is into, or else whatever it was made from.
  CallValue root_of(const Call& call, uint32_t pointer) const;

 private:
  const Module& module_;
  std::map<uint32_t, ControlFlow> flows_;
  std::deque<Call> calls_;
};

}  // namespace wr::shader
