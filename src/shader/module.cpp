#include "shader/module.hpp"

#include <fmt/core.h>
#include <cstring>
#include <utility>

#include "shader/spirv.hpp"
#include "shader/stages.hpp"
#include "spirv/grammar.hpp"

namespace wr::shader {

uint32_t Instruction::operator[](size_t word) const {
  if (word >= size()) {
    throw Unreadable(fmt::format("the instruction at word {} (opcode {}) has too few operands", offset, op));
  }
  return words[word];
}

uint32_t EntryPoint::stage() const {
  if (model <= spv::ExecutionModelGLCompute) return 1U << model;
  if (model == spv::ExecutionModelTaskNV || model == spv::ExecutionModelTaskEXT) return kTaskStage;
  if (model == spv::ExecutionModelMeshNV || model == spv::ExecutionModelMeshEXT) return kMeshStage;
  switch (model) {
    case spv::ExecutionModelRayGenerationKHR: return 0x100;
    case spv::ExecutionModelAnyHitKHR: return 0x200;
    case spv::ExecutionModelClosestHitKHR: return 0x400;
    case spv::ExecutionModelMissKHR: return 0x800;
    case spv::ExecutionModelIntersectionKHR: return 0x1000;
    case spv::ExecutionModelCallableKHR: return 0x2000;
    default: return 0;
  }
}

bool has_magic(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

std::vector<uint32_t> words_of(std::string_view bytes) {
  if (bytes.size() > kMaxModuleBytes) {
    throw Unreadable(fmt::format("the module is over the limit of {} MiB", kMaxModuleBytes >> 20),
                     Unavailable::too_large);
  }
  if (!has_magic(bytes)) throw Unreadable("it does not start with SPIR-V's magic number");
  if (bytes.size() % 4 != 0 || bytes.size() < kHeaderWords * 4) {
    throw Unreadable(fmt::format("{} bytes are not a header followed by whole 32-bit words", bytes.size()));
  }
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != spv::MagicNumber) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

Module::Module(std::string_view bytes) : words_(words_of(bytes)) {
  split();
  global_count_ = instructions_.size();
  uint32_t open_function = 0;
  for (uint32_t index = 0; index < instructions_.size(); ++index) {
    Instruction& instruction = instructions_[index];
    find_result(instruction);
    if (instruction.result != 0 && !definitions_.emplace(instruction.result, index).second) {
      throw Unreadable(fmt::format("id {} is defined again at word {}", instruction.result, instruction.offset));
    }
    if (instruction.op == spv::OpFunction) {
      if (open_function != 0) break;
      open_function = instruction.result;
      global_count_ = std::min<size_t>(global_count_, index);
    } else if (instruction.op == spv::OpFunctionEnd && open_function != 0) {
      function_ends_[std::exchange(open_function, 0)] = index;
    }
    record(instruction);
  }
  if (open_function != 0) throw Unreadable(fmt::format("function {} has no end", open_function));
}

void Module::split() {
  const size_t end = spirv::walk(words_, [this](const spirv::Instruction& in) { instructions_.push_back({in}); });
  if (end != words_.size()) {
    throw Unreadable(fmt::format("the instruction at word {} claims {} words, and {} remain", end,
                                 spirv::claimed_words(words_[end]), words_.size() - end));
  }
}

void Module::find_result(Instruction& instruction) const {
  const std::optional<spirv::Form> form = spirv::form_of(instruction.op);
  auto [has_type, has_result] = form.value_or(spirv::Form{});
  if (!form && instruction.op > spv::OpPtrDiff && instruction.size() > 1) {
    // Perhaps from a later extension. Ids are defined before most uses, so an undefined one in front is a result.
    const Instruction* first = find(instruction[1]);
    const bool is_global = global_count_ == instructions_.size();
    const bool is_annotation = instruction.op == newer::OpMemberDecorateId;
    has_type = first != nullptr && first->type == 0 && index_of(*first) < global_count_ && instruction.size() > 2 &&
               find(instruction[2]) == nullptr && !is_annotation;
    has_result = has_type || (first == nullptr && is_global && !is_annotation);
  }
  if (has_type) instruction.type = instruction[1];
  if (has_result) instruction.result = instruction[has_type ? 2 : 1];
}

void Module::record(const Instruction& in) {
  const auto name_at = [&](size_t word) { return in.text(word).substr(0, kMaxNameBytes); };
  switch (in.op) {
    case spv::OpEntryPoint: entry_points_.push_back({in.text(3), in[1], in[2]}); break;
    case spv::OpExtInstImport: imports_[in.result] = in.text(2); break;
    case spv::OpName: names_[{in[1], kWhole}] = name_at(2); break;
    case spv::OpMemberName: names_[{in[1], in[2]}] = name_at(3); break;
    case spv::OpDecorate:
    case spv::OpDecorateId: decorate({in[1], kWhole, in[2]}, {in.from(3), in.op == spv::OpDecorateId}); break;
    case spv::OpMemberDecorate:
    case newer::OpMemberDecorateId:
      decorate({in[1], in[2], in[3]}, {in.from(4), in.op != spv::OpMemberDecorate});
      break;
    case spv::OpGroupDecorate:
      for (const uint32_t target : in.from(2)) apply_group(in[1], target, kWhole);
      break;
    case spv::OpGroupMemberDecorate:
      for (size_t word = 2; word < in.size(); word += 2) apply_group(in[1], in[word], in[word + 1]);
      break;
    default: break;
  }
}

void Module::apply_group(uint32_t group, uint32_t target, uint32_t member) {
  for (auto at = decorations_.lower_bound({group, kWhole, 0});
       at != decorations_.end() && std::get<0>(at->first) == group; ++at) {
    decorate({target, member, std::get<2>(at->first)}, at->second);
  }
}

void Module::decorate(const DecorationKey& key, const Decoration& decoration) {
  // A group multiplies its decorations, so their number does not follow from the module's size.
  decorations_seen_ += 1 + decoration.operands.size() / 4;
  if (decorations_seen_ > kMaxDecorations) {
    throw Unreadable(fmt::format("the module is over the limit of {} decorations", kMaxDecorations),
                     Unavailable::too_large);
  }
  decorations_[key] = decoration;
}

const Instruction* Module::find(uint32_t id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : &instructions_[found->second];
}

const Instruction& Module::definition(uint32_t id) const {
  const Instruction* found = find(id);
  if (found == nullptr) throw Unreadable(fmt::format("id {} is used but never defined", id));
  return *found;
}

std::span<const Instruction> Module::function(uint32_t id) const {
  const auto end = function_ends_.find(id);
  if (end == function_ends_.end()) throw Unreadable(fmt::format("id {} is not a function", id));
  const size_t first = definitions_.at(id);
  return instructions().subspan(first, end->second + 1 - first);
}

std::string Module::name(uint32_t id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? std::string() : found->second;
}

std::optional<uint32_t> Module::decoration(uint32_t id, uint32_t kind, uint32_t member) const {
  const auto found = decorations_.find({id, member, kind});
  if (found == decorations_.end()) return std::nullopt;
  return found->second.operands.empty() ? 0 : found->second.operands[0];
}

std::string_view Module::extended_set(const Instruction& instruction) const {
  if (instruction.op != spv::OpExtInst && instruction.op != newer::OpExtInstWithForwardRefs) return {};
  const auto found = imports_.find(instruction[3]);
  return found == imports_.end() ? std::string_view() : found->second;
}

bool Module::is_debug(const Instruction& instruction) const {
  const uint32_t op = instruction.op;
  if (op == spv::OpNop || (op >= spv::OpSourceContinued && op <= spv::OpLine) || op == spv::OpNoLine) return true;
  const std::string_view set = extended_set(instruction);
  return set.starts_with("NonSemantic.") || set == "OpenCL.DebugInfo.100" || set == "DebugInfo";
}

}  // namespace wr::shader
