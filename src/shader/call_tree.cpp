#include "shader/call_tree.hpp"

#include <set>

#include "shader/spirv.hpp"

namespace wr::shader {

CallTree::CallTree(const Program& program) : module_(program.module) {
  constexpr size_t kMostRepeatedInstructions = size_t{1} << 20;
  constexpr uint32_t kMostDepth = 64;
  size_t repeated = 0;
  std::set<std::pair<uint32_t, bool>> seen;
  const auto add = [&](Call call) {
    if (!seen.emplace(call.function, call.in_loop).second) {
      repeated += module_.function(call.function).size();
      if (repeated > kMostRepeatedInstructions) return;
    }
    if (call.depth > kMostDepth) call = {.function = call.function, .in_loop = call.in_loop};
    call.flow = &flows_.try_emplace(call.function, program, call.function).first->second;
    calls_.push_back(call);
  };
  add({.function = program.entry.function});
  for (size_t next = 0; next < calls_.size();) {
    const Call& call = calls_[next++];
    for (const auto& block : call.flow->blocks()) {
      for (const Instruction& in : block.code) {
        if (block.reachable && in.op == spv::OpFunctionCall)
          add({nullptr, in[3], &call, &in, &block, call.in_loop || block.repeats, call.depth + 1});
      }
    }
  }
}

CallValue CallTree::resolve(const Call& call, uint32_t id) const {
  CallValue value{&call, &module_.definition(id)};
  while (value.definition->op == spv::OpFunctionParameter && value.call->caller != nullptr) {
    size_t word = 4;
    for (const Instruction& in : module_.function(value.call->function)) {
      if (&in == value.definition || in.op == spv::OpLabel) break;
      if (in.op == spv::OpFunctionParameter) ++word;
    }
    value = {value.call->caller, &module_.definition((*value.call->instruction)[word])};
  }
  return value;
}

CallValue CallTree::root_of(const Call& call, uint32_t pointer) const {
  CallValue value = resolve(call, pointer);
  for (uint32_t depth = 0;
       depth < kMaxTypeDepth && within(value.definition->op, spv::OpAccessChain, spv::OpPtrAccessChain); ++depth) {
    value = resolve(*value.call, (*value.definition)[3]);
  }
  return value;
}

}  // namespace wr::shader
