#include "shader/atomic_loops.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <algorithm>
#include <set>
#include <utility>

#include "shader/operands.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

using Blocks = std::span<const ControlFlow::Block>;

/// How a value changes from one round of a loop to the next. A sum changes as its most irregular term does.
enum class Change { none, steps, irregular };

class LoopValues {
 public:
  LoopValues(const Program& program, const CallTree& tree, const Call& call, Blocks loop)
      : program_(program), tree_(tree), call_(call), loop_(loop) {}

  Change change_of(const Call& call, uint32_t id) {
    const CallValue value = tree_.resolve(call, id);
    const Instruction& in = *value.definition;
    if (is_variable(in) || !holds(*value.call, in)) return Change::none;
    if (++steps_ > kMostSteps) return Change::irregular;
    if (in.op == spv::OpLoad) return change_of_load(*value.call, in);
    if (in.op == spv::OpFunctionCall) return change_of_result(*value.call, in);
    if (in.op == spv::OpPhi && !open_.insert(in.result).second) return Change::steps;

    std::vector<bool> is_id;
    mark_ids(program_.module, in, is_id);
    Change change = Change::none;
    for (size_t word = 3; word < in.size(); word += in.op == spv::OpPhi ? 2 : 1) {
      if (is_id[word]) change = std::max(change, change_of(*value.call, in[word]));
    }
    open_.erase(in.result);
    return change == Change::steps && !keeps_values_apart(in) ? Change::irregular : change;
  }

 private:
  /// The blocks of a call that run in each round: all of them for a call that the loop makes.
  Blocks blocks_of(const Call& call) const {
    return call.depth > call_.depth ? call.flow->blocks() : &call == &call_ ? loop_ : Blocks();
  }

  bool holds(const Call& call, const Instruction& in) const {
    return std::ranges::any_of(blocks_of(call), [&](const ControlFlow::Block& block) {
      return block.code.front().offset <= in.offset && in.offset <= block.code.back().offset;
    });
  }

  bool keeps_values_apart(const Instruction& in) const {
    // WGSL compilers clamp every index.
    if (in.op == spv::OpExtInst) return in[4] == GLSLstd450UMin && program_.module.extended_set(in) == "GLSL.std.450";
    return in.op == spv::OpIAdd || in.op == spv::OpISub || in.op == spv::OpIMul || in.op == spv::OpShiftLeftLogical ||
           in.op == spv::OpBitwiseOr || in.op == spv::OpBitwiseXor || in.op == spv::OpUConvert ||
           in.op == spv::OpSConvert || in.op == spv::OpBitcast || in.op == spv::OpPhi ||
           in.op == spv::OpImageTexelPointer || within(in.op, spv::OpAccessChain, spv::OpPtrAccessChain) ||
           within(in.op, spv::OpVectorShuffle, spv::OpCopyObject);
  }

  Change change_of_result(const Call& caller, const Instruction& in) {
    const auto callee = std::ranges::find_if(
        tree_.calls(), [&](const Call& call) { return call.caller == &caller && call.instruction == &in; });
    if (callee == tree_.calls().end()) return Change::irregular;
    Change change = Change::none;
    for (const auto& block : callee->flow->blocks()) {
      const Instruction& last = block.code.back();
      if (block.reachable && last.op == spv::OpReturnValue) change = std::max(change, change_of(*callee, last[1]));
    }
    return change;
  }

  /// A variable that is met again while its own value is being worked out is a counter.
  Change change_of_load(const Call& call, const Instruction& load) {
    if (change_of(call, load[3]) != Change::none) return Change::irregular;
    const CallValue root = tree_.root_of(call, load[3]);
    const Instruction& variable = *root.definition;
    if (!is_variable(variable) || (variable[3] != spv::StorageClassFunction && variable[3] != spv::StorageClassPrivate))
      return Change::none;
    if (!open_.insert(variable.result).second) return Change::steps;
    Change change = Change::none;
    for (const auto& block : blocks_of(*root.call)) {
      for (const Instruction& in : block.code) {
        if (in.op == spv::OpStore && tree_.root_of(*root.call, in[1]).definition == &variable)
          change = std::max(change, change_of(*root.call, in[2]));
      }
    }
    open_.erase(variable.result);
    return change;
  }

  static constexpr size_t kMostSteps = 256;

  const Program& program_;
  const CallTree& tree_;
  const Call& call_;
  Blocks loop_;
  std::set<uint32_t> open_;
  size_t steps_ = 0;
};

/// False for a block from which every path leaves the loop, as through a `break` or a `return`.
bool leads_to_next_round(const Module& module, const ControlFlow& flow, const ControlFlow::Block& from,
                         uint32_t header) {
  const Blocks blocks = flow.blocks();
  std::set<uint32_t> reached{from.label};
  for (std::vector<const ControlFlow::Block*> open{&from}; !open.empty();) {
    const Instruction& branch = open.back()->code.back();
    open.pop_back();
    for (const uint32_t label : branch_targets(module, branch, {})) {
      if (label == blocks[header].label) return true;
      const auto loop = blocks.subspan(header, std::max(blocks[header].loop_end, header) - header);
      if (!reached.insert(label).second) continue;
      if (const auto next = std::ranges::find(loop, label, &ControlFlow::Block::label); next != loop.end())
        open.push_back(&*next);
    }
  }
  return false;
}

}  // namespace

bool may_repeat_address(const Program& program, const CallTree& tree, const Call& call, const ControlFlow::Block& block,
                        const Instruction& atomic) {
  bool retries = atomic.op == spv::OpAtomicCompareExchange || atomic.op == spv::OpAtomicCompareExchangeWeak;
  const ControlFlow::Block* inside = &block;
  for (const Call* around = &call; around != nullptr; inside = around->block, around = around->caller) {
    const Blocks blocks = around->flow->blocks();
    for (uint32_t header = inside->loop; header != ControlFlow::kNoLoop; header = blocks[header].outer_loop) {
      if (!blocks[header].repeats || !leads_to_next_round(program.module, *around->flow, *inside, header) ||
          std::exchange(retries, false))
        continue;
      LoopValues values(program, tree, *around, blocks.subspan(header, blocks[header].loop_end - header));
      return values.change_of(call, atomic[3]) != Change::steps;
    }
  }
  return false;
}

}  // namespace wr::shader
