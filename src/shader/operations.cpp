// Follows every path through the entry point at once. Where a branch can't be decided both sides run, and where they
// meet again the counts become the larger of the two.

#include "shader/operations.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "shader/control_flow.hpp"
#include "shader/evaluator.hpp"
#include "shader/launch_costs.hpp"
#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

constexpr size_t kMaxCallDepth = 64;
constexpr size_t kStepsPerCopiedCell = 4;  // So that the limit on steps bounds memory too.

struct State {
  Counts counts;
  Memory memory;  ///< Also carries the values of phis along an edge, and a function's result under its id.
};

struct Function {
  ControlFlow flow;
  std::vector<Measured<Counts>> costs;  ///< For each block.
};

struct Loop {
  bool left = false;       ///< Some invocations have left it.
  bool staggered = false;  ///< Others went round again after that.
  uint64_t rounds = 0;
  Memory earlier;  ///< At the start of the last round whose number was a power of two.
};

/// One call of a function.
struct Frame {
  uint32_t id = 0;
  const Function& function;
  std::map<uint32_t, State> waiting;  ///< By the position of their block. The one past the last is the return.
  std::unordered_map<uint32_t, Loop> loops;
};

class Counter {
 public:
  Counter(const Program& program, const Launch& launch, uint64_t max_steps)
      : program_(program), costs_(program, launch), values_(program, launch), steps_left_(max_steps) {}

  Operations run() {
    State start;
    for (const Instruction* variable : program_.variables(spv::StorageClassPrivate))
      values_.execute(*variable, start.memory);
    if (const auto end = call(program_.entry.function, std::move(start), 0)) finish(end->counts);
    if (!finished_) throw Unreadable("no path ends");
    Operations operations{*finished_, exact_};
    costs_.qualify(operations);
    return operations;
  }

 private:
  void spend(size_t steps) {
    if (steps > steps_left_) throw Unreadable("too many steps", Unavailable::too_large);
    steps_left_ -= steps;
  }

  void join(Counts& into, const Counts& other) {
    exact_ = exact_ && into == other;
    for (size_t index = 0; index < into.values.size(); ++index) {
      into.values[index] = std::max(into.values[index], other.values[index]);
    }
  }

  void finish(const Counts& counts) {
    if (!finished_) finished_ = counts;
    join(*finished_, counts);
  }

  const Function& function(uint32_t id) {
    if (const auto found = functions_.find(id); found != functions_.end()) return found->second;
    Function made{ControlFlow(program_, id)};
    for (const auto& block : made.flow.blocks()) made.costs.push_back(costs_.of(block.code));
    return functions_.emplace(id, std::move(made)).first->second;
  }

  /// Nothing if every path ends the invocation.
  std::optional<State> call(uint32_t id, State entry, size_t depth) {
    if (depth > kMaxCallDepth) throw Unreadable("calls nest too deeply", Unavailable::too_large);
    Frame frame{id, function(id)};
    const auto& blocks = frame.function.flow.blocks();
    frame.waiting.emplace(0, std::move(entry));
    while (!frame.waiting.empty()) {
      auto next = frame.waiting.extract(frame.waiting.begin());
      close_loops(frame, next.key());
      if (next.key() < blocks.size()) {
        run_block(frame, next.key(), std::move(next.mapped()), depth);
        continue;
      }
      for (const Instruction& in : blocks[0].code) {
        if (in.op == spv::OpVariable) Evaluator::erase(next.mapped().memory, in.result);
      }
      return std::move(next.mapped());
    }
    return std::nullopt;
  }

  /// What a loop computed last holds only for the invocations that left it last.
  void close_loops(Frame& frame, uint32_t position) {
    const auto& blocks = frame.function.flow.blocks();
    spend(frame.loops.size());
    std::erase_if(frame.loops, [&](const auto& loop) {
      const uint32_t end = blocks[loop.first].loop_end;
      if (loop.first <= position && position < end) return false;
      for (uint32_t inside = loop.first; loop.second.staggered && inside < end; ++inside) {
        spend(blocks[inside].code.size());
        for (const Instruction& in : blocks[inside].code) values_.forget(in);
      }
      return true;
    });
  }

  void run_block(Frame& frame, uint32_t position, State state, size_t depth) {
    const auto& block = frame.function.flow.blocks()[position];
    const Measured<Counts>& cost = frame.function.costs[position];
    if (const auto* reason = std::get_if<Unavailable>(&cost)) throw Unreadable("a cost is not known", *reason);
    for (size_t index = 0; index < state.counts.values.size(); ++index) {
      state.counts.values[index] += std::get<Counts>(cost).values[index];
    }

    for (const Instruction& in : block.code.first(block.code.size() - 1)) {
      spend(1 + in.size() / 8);
      if (in.op == spv::OpPhi) {
        receive(in, in.result, state);
      } else if (in.op != spv::OpFunctionCall) {
        values_.execute(in, state.memory);
      } else {
        pass_arguments(in);
        auto returned = call(in[3], std::move(state), depth + 1);
        if (!returned) return;
        state = std::move(*returned);
        receive(in, in[3], state);
      }
    }
    leave_block(frame, position, std::move(state));
  }

  void receive(const Instruction& in, uint32_t carried_as, State& state) {
    values_.set(in.result, values_.load(state.memory, carried_as, program_.declarations.type(in.type)));
    Evaluator::erase(state.memory, carried_as);
  }

  void pass_arguments(const Instruction& call) {
    size_t word = 4;
    for (const Instruction& in : program_.module.function(call[3])) {
      spend(1);
      if (in.op == spv::OpLabel) break;
      if (in.op == spv::OpFunctionParameter) values_.set(in.result, values_.value(call[word++]));
    }
  }

  void leave_block(Frame& frame, uint32_t position, State state) {
    const ControlFlow& flow = frame.function.flow;
    const Instruction& last = flow.blocks()[position].code.back();
    spend(1 + last.size() / 8);
    if (last.op == spv::OpReturnValue) values_.store(state.memory, frame.id, values_.value(last[1]));
    if (last.op == spv::OpReturn || last.op == spv::OpReturnValue) {
      return go(frame, position, static_cast<uint32_t>(flow.blocks().size()), std::move(state));
    }

    std::optional<uint64_t> selector;
    if (last.op == spv::OpBranchConditional || last.op == spv::OpSwitch) {
      const Value& value = values_.value(last[1]);
      if (value.size == 1) selector = value.components[0].exact();
    }
    const std::vector<uint32_t> labels = branch_targets(program_.module, last, selector);
    if (labels.empty()) {
      if (last.op != spv::OpUnreachable) finish(state.counts);
      return;
    }
    for (size_t index = 1; index < labels.size(); ++index) {
      spend(1 + kStepsPerCopiedCell * state.memory.size());
      go(frame, position, flow.position_of(labels[index]), state);
    }
    go(frame, position, flow.position_of(labels[0]), std::move(state));
  }

  void go(Frame& frame, uint32_t from, uint32_t to, State state) {
    const auto& blocks = frame.function.flow.blocks();
    for (uint32_t loop = blocks[from].loop; loop != ControlFlow::kNoLoop && to >= blocks[loop].loop_end;
         loop = blocks[loop].outer_loop) {
      spend(1);
      frame.loops[loop].left = true;
    }
    if (to < blocks.size()) send_phis(blocks[from].label, blocks[to].code, state.memory);
    if (to <= from && !can_repeat(frame.loops[to], state.memory)) {
      throw Unreadable("a loop's trip count is not fixed", Unavailable::loop_not_fixed);
    }

    const auto waiting = frame.waiting.find(to);
    if (waiting == frame.waiting.end()) {
      frame.waiting.emplace(to, std::move(state));
      return;
    }
    spend(state.memory.size());
    join(waiting->second.counts, state.counts);
    values_.join(waiting->second.memory, state.memory);
  }

  bool can_repeat(Loop& loop, const Memory& memory) {
    // One extra round is what a loop has whose invocations share out a fixed range between them.
    if (loop.left && std::exchange(loop.staggered, true)) return false;
    // A round that changes nothing known, as with a stride of zero, would be followed to the limit on steps.
    const auto is_alike = [](const auto& a, const auto& b) {
      return a.first == b.first && a.second.low == b.second.low && a.second.high == b.second.high &&
             a.second.offset == b.second.offset;
    };
    if (std::has_single_bit(loop.rounds)) {
      spend(memory.size());
      if (std::equal(memory.begin(), memory.end(), loop.earlier.begin(), loop.earlier.end(), is_alike)) return false;
    }
    if (std::has_single_bit(++loop.rounds)) {
      spend(memory.size());
      loop.earlier = memory;
    }
    return true;
  }

  void send_phis(uint32_t from_label, std::span<const Instruction> code, Memory& memory) {
    for (const Instruction& in : code) {
      if (in.op != spv::OpPhi && !program_.module.is_debug(in)) return;
      spend(1 + in.size() / 8);
      for (size_t word = 3; in.op == spv::OpPhi && word < in.size(); word += 2) {
        if (in[word + 1] == from_label) values_.store(memory, in.result, values_.value(in[word]));
      }
    }
  }

  const Program& program_;
  LaunchCosts costs_;
  Evaluator values_;
  std::unordered_map<uint32_t, Function> functions_;
  std::optional<Counts> finished_;
  bool exact_ = true;
  uint64_t steps_left_;
};

}  // namespace

Measured<Operations> count_operations(const Program& program, const Launch& launch, uint64_t max_steps) {
  try {
    return Counter(program, launch, max_steps).run();
  } catch (const Unreadable& error) {
    return error.reason;
  }
}

Measured<uint64_t> invocations_in(const Measured<Extent>& extent) {
  if (const auto* reason = std::get_if<Unavailable>(&extent)) return *reason;
  const auto [x, y, z] = std::get<Extent>(extent);
  return product(uint64_t{x} * y, uint64_t{z});
}

}  // namespace wr::shader
