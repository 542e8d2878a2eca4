#include "spirv/module_index.hpp"

#include <spirv/unified1/spirv.hpp>

#include "spirv/grammar.hpp"
#include "spirv/known_extensions.hpp"

namespace wr::spirv {
namespace {

constexpr size_t kMaxModuleWords = size_t{1} << 26;

/// The section that an opcode belongs to. Those of `globals` may also come in or between functions.
Section home_of(uint32_t op) {
  switch (op) {
    case spv::OpCapability: return Section::capabilities;
    case spv::OpExtension: return Section::extensions;
    case spv::OpExtInstImport: return Section::imports;
    case spv::OpMemoryModel: return Section::memory_model;
    case spv::OpEntryPoint: return Section::entry_points;
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId: return Section::execution_modes;
    case spv::OpString:
    case spv::OpSourceExtension:
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpName:
    case spv::OpMemberName:
    case spv::OpModuleProcessed: return Section::debug;
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorate:
    case spv::OpMemberDecorateString: return Section::annotations;
    case spv::OpFunction: return Section::functions;
    default: return Section::globals;
  }
}

void check_understood(const Instruction& in) {
  switch (in.op) {
    case spv::OpCapability:
      require(in.word(1) != spv::CapabilityKernel && in.word(1) != spv::CapabilityAddresses &&
                  in.word(1) != spv::CapabilityLinkage,
              Refusal::not_a_shader);
      break;
    case spv::OpMemoryModel:
      require(
          (in.word(1) == spv::AddressingModelLogical || in.word(1) == spv::AddressingModelPhysicalStorageBuffer64) &&
              in.word(2) != spv::MemoryModelOpenCL,
          Refusal::not_a_shader);
      break;
    case spv::OpExtension: require(is_known_extension(in.string_at(1)), Refusal::unknown_extension); break;
    case spv::OpExtInstImport: require(is_known_instruction_set(in.string_at(2)), Refusal::unknown_extension); break;
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate:
    case spv::OpGroupMemberDecorate: throw Refused{Refusal::decoration_group};
    default: break;
  }
}

}  // namespace

ModuleIndex::ModuleIndex(std::span<const uint32_t> words) : words_(words) {
  require(words.size() >= kHeaderWords && words[0] == spv::MagicNumber, Refusal::malformed);
  require((version() & 0xffff00ff) == version_1(0) && version() <= version_1(6), Refusal::unknown_version);
  require(words.size() <= kMaxModuleWords && bound() <= kMaxBound, Refusal::too_large);

  Section current = Section::capabilities;
  require(walk(words, [&](const Instruction& in) { add(in, current); }) == words.size(), Refusal::malformed);
  std::fill(starts_.begin() + static_cast<ptrdiff_t>(current) + 1, starts_.end(), instructions_.size());
  require(section(Section::memory_model).size() == 1 && section(Section::memory_model)[0].size() == 3,
          Refusal::malformed);
  check_functions();

  std::ranges::sort(definitions_);
  std::ranges::sort(decorations_);
  const auto same_id = [](const auto& left, const auto& right) { return left.first == right.first; };
  require(std::ranges::adjacent_find(definitions_, same_id) == definitions_.end(), Refusal::malformed);
}

void ModuleIndex::add(const Instruction& in, Section& section) {
  const std::optional<Form> form = form_of(in.op);
  if (!form) throw Refused{Refusal::unknown_instruction};
  check_understood(in);

  const Section home = home_of(in.op);
  require(home >= section || home == Section::globals, Refusal::malformed);
  while (section < home) {
    section = static_cast<Section>(static_cast<size_t>(section) + 1);
    starts_[static_cast<size_t>(section)] = instructions_.size();
  }
  if (form->has_result) {
    const uint32_t id = in.word(form->result_word());
    require(id != 0 && id < bound(), Refusal::malformed);
    definitions_.emplace_back(id, instructions_.size());
  }
  if (in.op == spv::OpDecorate) decorations_.push_back({in.word(1), kWhole, in.word(2), in.word(3)});
  if (in.op == spv::OpMemberDecorate) decorations_.push_back({in.word(1), in.word(2), in.word(3), in.word(4)});
  instructions_.push_back(in);
}

void ModuleIndex::check_functions() const {
  bool inside = false;
  for (const Instruction& in : std::span(instructions_).subspan(starts_[static_cast<size_t>(Section::globals)])) {
    if (in.op != spv::OpFunction && in.op != spv::OpFunctionEnd) continue;
    require(inside == (in.op == spv::OpFunctionEnd), Refusal::malformed);
    inside = !inside;
  }
  require(!inside, Refusal::malformed);
}

std::span<const Instruction> ModuleIndex::section(Section section) const {
  const auto index = static_cast<size_t>(section);
  return std::span(instructions_).subspan(starts_[index], starts_[index + 1] - starts_[index]);
}

Section ModuleIndex::section_of(const Instruction& instruction) const {
  return instruction.offset >= end_of(Section::globals) ? Section::functions : home_of(instruction.op);
}

uint32_t ModuleIndex::end_of(Section section) const {
  const size_t next = starts_[static_cast<size_t>(section) + 1];
  return next < instructions_.size() ? instructions_[next].offset : static_cast<uint32_t>(words_.size());
}

const Instruction& ModuleIndex::definition(uint32_t id) const {
  const auto found = std::ranges::lower_bound(definitions_, std::pair(id, uint32_t{0}));
  require(found != definitions_.end() && found->first == id, Refusal::malformed);
  return instructions_[found->second];
}

std::span<const Instruction> ModuleIndex::function(uint32_t id) const {
  const Instruction* first = &definition(id);
  require(first->op == spv::OpFunction, Refusal::malformed);
  const Instruction* last = first;
  while (last->op != spv::OpFunctionEnd) ++last;
  return {first, last + 1};
}

std::optional<uint32_t> ModuleIndex::decoration(uint32_t id, uint32_t kind, uint32_t member) const {
  const auto found = std::ranges::lower_bound(decorations_, std::array<uint32_t, 4>{id, member, kind, 0});
  if (found == decorations_.end() || (*found)[0] != id || (*found)[1] != member || (*found)[2] != kind) return {};
  return (*found)[3];
}

}  // namespace wr::spirv
