#include "spirv/block_counters.hpp"

#include <map>
#include <spirv/unified1/spirv.hpp>
#include <utility>

#include "spirv/grammar.hpp"

namespace wr::spirv {
namespace {

/// For following constructs to their merge blocks. Past it, each merge block simply gets a counter.
constexpr size_t kMaxConstructSteps = size_t{1} << 22;

class CounterPlanner {
 public:
  explicit CounterPlanner(const ModuleIndex& module) : module_(module) {}

  std::vector<CountedBlock> run(uint32_t entry_function) {
    add_function(entry_function);
    for (size_t block = 0; block < blocks_.size(); ++block) follow(static_cast<uint32_t>(block));
    mark_functions();
    for (uint32_t block = 0; block < blocks_.size(); ++block) derive_from_predecessors(block);
    for (uint32_t block = 0; block < blocks_.size(); ++block) derive_merge_block(block);
    for (const auto& [id, function] : functions_) {
      const auto is_whole = [this](uint32_t call) { return !blocks_[call].may_stop; };
      if (!function.is_callback && std::ranges::all_of(function.calls, is_whole))
        blocks_[function.first_block].terms = function.calls;
    }
    std::vector<CountedBlock> list = in_order_of_evaluation();
    divide_at_calls(list);
    return list;
  }

 private:
  using Indices = std::vector<uint32_t>;

  struct Block {
    std::span<const Instruction> code;
    uint32_t function = 0;
    Indices successors;
    Indices predecessors;
    Indices terms;
    bool may_stop = false;  ///< An invocation that enters it may never get to its end.

    const Instruction& merge_instruction() const { return code[code.size() - 2]; }
    bool always_goes_on() const { return !may_stop && code.back().op == spv::OpBranch; }
  };
  struct Function {
    uint32_t first_block = 0;
    Indices calls;  ///< The block of each call to it.
    Indices callees;
    bool is_callback = false;  ///< Or called by one.
    bool may_stop = false;
  };

  Function& add_function(uint32_t id) {
    const auto [entry, is_new] = functions_.try_emplace(id);
    if (!is_new) return entry->second;
    const std::span<const Instruction> code = module_.function(id);
    const auto label = std::ranges::find(code, spv::OpLabel, &Instruction::op);
    require(label != code.end(), Refusal::malformed);
    entry->second.first_block = block_at(label->word(1), id);
    return entry->second;
  }

  uint32_t block_at(uint32_t label, uint32_t function) {
    const auto [entry, is_new] = by_label_.try_emplace(label, blocks_.size());
    if (!is_new) return entry->second;
    const Instruction* first = &module_.definition(label);
    const Instruction* const start = &module_.definition(function);
    require(first->op == spv::OpLabel && first > start, Refusal::malformed);
    const Instruction* const end = &module_.section(Section::functions).back();
    const Instruction* last = first;
    while (last < end && last[1].op != spv::OpLabel && last[1].op != spv::OpFunctionEnd) ++last;
    // Line information may follow a block's last instruction.
    while (last->op == spv::OpLine || last->op == spv::OpNoLine || last->op == spv::OpExtInst) --last;
    require(last > first, Refusal::malformed);
    blocks_.push_back({{first, last + 1}, function});
    return entry->second;
  }

  Indices labels_after(const Instruction& last) const {
    if (last.op == spv::OpBranch) return {last.word(1)};
    if (last.op == spv::OpBranchConditional) return {last.word(2), last.word(3)};
    if (last.op != spv::OpSwitch) return {};
    const size_t literal_words = module_.definition(module_.definition(last.word(1)).word(1)).word(2) > 32 ? 2 : 1;
    Indices labels{last.word(2)};
    for (size_t word = 3 + literal_words; word < last.size(); word += literal_words + 1)
      labels.push_back(last.word(word));
    return labels;
  }

  void follow(uint32_t block) {
    const std::span<const Instruction> code = blocks_[block].code;
    const uint32_t function = blocks_[block].function;
    for (const Instruction& in : code) {
      blocks_[block].may_stop |= ends_invocation(in.op);
      if (in.op == spv::OpFunctionCall) {
        add_function(in.word(3)).calls.push_back(block);
        functions_[function].callees.push_back(in.word(3));
      }
      if (in.op <= spv::OpPtrDiff || in.op == kOpDebugWithForwardRefs) continue;
      std::vector<bool> is_id;
      mark_ids(in, 1, is_id);
      for (size_t word = 1; word < in.size(); ++word) {
        if (is_id[word] && module_.definition(in.word(word)).op == spv::OpFunction)
          add_function(in.word(word)).is_callback = true;
      }
    }
    for (const uint32_t label : labels_after(code.back())) {
      const uint32_t next = block_at(label, function);
      blocks_[block].successors.push_back(next);
      blocks_[next].predecessors.push_back(block);
    }
  }

  void mark_functions() {
    Indices open;
    for (uint32_t block = 0; block < blocks_.size(); ++block) {
      if (blocks_[block].may_stop) open.push_back(block);
    }
    for (size_t at = 0; at < open.size(); ++at) {
      blocks_[open[at]].may_stop = true;
      Function& function = functions_[blocks_[open[at]].function];
      if (!std::exchange(function.may_stop, true))
        open.insert(open.end(), function.calls.begin(), function.calls.end());
    }
    open.clear();
    for (const auto& [id, function] : functions_) {
      if (function.is_callback) open.push_back(id);
    }
    for (size_t at = 0; at < open.size(); ++at) {
      for (const uint32_t callee : functions_[open[at]].callees) {
        if (!std::exchange(functions_[callee].is_callback, true)) open.push_back(callee);
      }
    }
  }

  /// Where the two sides of a branch meet, a subgroup may arrive from both and still run once. A loop's header is the
  /// one block that runs once for each arrival.
  void derive_from_predecessors(uint32_t index) {
    Block& block = blocks_[index];
    const bool adds_up = block.predecessors.size() == 1 || block.merge_instruction().op == spv::OpLoopMerge;
    if (adds_up && block.predecessors.size() <= 2 &&
        std::ranges::all_of(block.predecessors, [this](uint32_t from) { return blocks_[from].always_goes_on(); }))
      block.terms = block.predecessors;
  }

  void derive_merge_block(uint32_t header) {
    const Block& block = blocks_[header];
    const Instruction& merge = block.merge_instruction();
    if (merge.op != spv::OpSelectionMerge && merge.op != spv::OpLoopMerge) return;
    const auto end = by_label_.find(merge.word(1));
    if (end == by_label_.end() || (merge.op == spv::OpLoopMerge && block.predecessors.empty())) return;
    // Blocks are found from the function's start, so a loop's first predecessor is the one outside it.
    const uint32_t start = merge.op == spv::OpLoopMerge ? block.predecessors.front() : header;
    if (leads_only_to(start, end->second)) blocks_[end->second].terms = {start};
  }

  /// Whether each run of `start` is followed by exactly one of `end`, which nothing else leads to.
  bool leads_only_to(uint32_t start, uint32_t end) {
    visited_by_.resize(blocks_.size());
    visited_by_[start] = ++visit_;
    Indices inside{start};
    for (size_t at = 0; at < inside.size(); ++at) {
      const Block& block = blocks_[inside[at]];
      steps_ += 1 + block.successors.size() + block.predecessors.size();
      const bool returns = block.successors.empty() && block.code.back().op != spv::OpUnreachable;
      if (block.may_stop || returns || steps_ > kMaxConstructSteps) return false;
      for (const uint32_t next : block.successors) {
        if (next == start) return false;
        if (next != end && std::exchange(visited_by_[next], visit_) != visit_) inside.push_back(next);
      }
    }
    inside.front() = end;
    return std::ranges::all_of(inside, [this](uint32_t block) {
      return std::ranges::all_of(blocks_[block].predecessors,
                                 [this](uint32_t from) { return visited_by_[from] == visit_; });
    });
  }

  /// A block that would depend on itself, as in a loop that never ends, gets a counter.
  std::vector<CountedBlock> in_order_of_evaluation() {
    constexpr uint32_t kUnplaced = UINT32_MAX;
    std::vector<Indices> dependents(blocks_.size());
    std::vector<size_t> waiting_for(blocks_.size());
    Indices ready;
    blocks_.front().terms.clear();
    for (uint32_t block = 0; block < blocks_.size(); ++block) {
      for (const uint32_t term : blocks_[block].terms) dependents[term].push_back(block);
      waiting_for[block] = blocks_[block].terms.size();
      if (waiting_for[block] == 0) ready.push_back(block);
    }
    Indices place(blocks_.size(), kUnplaced);
    std::vector<CountedBlock> list;
    for (uint32_t unplaced = 0; list.size() < blocks_.size();) {
      if (ready.size() == list.size()) {
        while (place[unplaced] != kUnplaced) ++unplaced;
        blocks_[unplaced].terms.clear();
        ready.push_back(unplaced);
      }
      const uint32_t index = ready[list.size()];
      const Block& block = blocks_[index];
      place[index] = static_cast<uint32_t>(list.size());
      list.push_back({block.code, block.terms, functions_[block.function].is_callback});
      for (uint32_t& term : list.back().terms) term = place[term];
      for (const uint32_t dependent : dependents[index]) {
        if (--waiting_for[dependent] == 0 && place[dependent] == kUnplaced) ready.push_back(dependent);
      }
    }
    return list;
  }

  void divide_at_calls(std::vector<CountedBlock>& list) {
    const auto may_stop = [this](const Instruction& in) {
      return in.op == spv::OpFunctionCall && functions_[in.word(3)].may_stop;
    };
    for (size_t index = 0; index < list.size(); ++index) {
      const std::span<const Instruction> code = list[index].code;
      const auto call = std::find_if(code.begin() + 1, code.end() - 1, may_stop);
      if (call == code.end() - 1) continue;
      list[index].code = {code.begin(), call + 1};
      list.push_back({{call, code.end()}, {}, list[index].in_callback});
    }
  }

  const ModuleIndex& module_;
  std::vector<Block> blocks_;
  std::map<uint32_t, uint32_t> by_label_;
  std::map<uint32_t, Function> functions_;
  Indices visited_by_;
  uint32_t visit_ = 0;
  size_t steps_ = 0;
};

}  // namespace

uint32_t CountedBlock::label() const { return code.front().word(code.front().op == spv::OpLabel ? 1 : 2); }

bool ends_invocation(uint32_t op) {
  return op == spv::OpKill || op == spv::OpTerminateInvocation || op == spv::OpDemoteToHelperInvocation ||
         op == spv::OpEmitMeshTasksEXT;
}

std::vector<CountedBlock> plan_block_counters(const ModuleIndex& module, uint32_t entry_function) {
  return CounterPlanner(module).run(entry_function);
}

}  // namespace wr::spirv
