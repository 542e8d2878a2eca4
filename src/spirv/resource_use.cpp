#include "spirv/resource_use.hpp"

#include <array>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp>
#include <utility>

#include "spirv/grammar.hpp"

namespace wr::spirv {
namespace {

constexpr uint32_t kNoMember = UINT32_MAX;
constexpr uint32_t kMostSteps = 64;  // Along a chain of types or copies, which an invalid module could make endless.
constexpr std::array<uint32_t, 3> kMatrixLoads{4457, spv::OpCooperativeMatrixLoadNV, 5367};
constexpr std::array<uint32_t, 3> kMatrixStores{4458, spv::OpCooperativeMatrixStoreNV, 5368};

bool is_access_chain(uint32_t op) { return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain; }

/// The module's definitions, without the demands that ModuleIndex makes of a module that is to be rewritten.
class LooseIndex {
 public:
  LooseIndex(std::span<const uint32_t> words, std::string_view entry_point) {
    std::vector<Instruction>* body = nullptr;
    walk(words, [&](const Instruction& in) {
      if (in.op == spv::OpEntryPoint && in.word(1) == spv::ExecutionModelGLCompute && in.string_at(3) == entry_point)
        entry = in.word(2);
      if (in.op == spv::OpDecorate) decorations_[{in.word(1), kNoMember, in.word(2)}] = in.word(3);
      if (in.op == spv::OpMemberDecorate) decorations_[{in.word(1), in.word(2), in.word(3)}] = in.word(4);
      if (in.op == spv::OpDecorate && in.word(2) == spv::DecorationBinding) variables.insert(in.word(1));
      if (in.op == spv::OpGroupDecorate) apply_group(in);
      if (const auto form = form_of(in.op); form && form->has_result) definitions_[in.word(form->result_word())] = in;
      if (in.op == spv::OpFunction) body = &functions[in.word(2)];
      if (body != nullptr) body->push_back(in);
    });
  }

  /// An empty instruction if nothing that is known defines it.
  Instruction at(uint32_t id) const {
    const auto found = definitions_.find(id);
    return found == definitions_.end() ? Instruction{} : found->second;
  }
  Instruction type_of(uint32_t value) const {
    const Instruction in = at(value);
    return form_of(in.op).value_or(Form{}).has_type ? at(in.word(1)) : Instruction{};
  }
  std::optional<uint32_t> decoration(uint32_t id, uint32_t kind, uint32_t member = kNoMember) const {
    const auto found = decorations_.find({id, member, kind});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
  }

  uint32_t entry = 0;
  std::set<uint32_t> variables;  ///< Those with a binding.
  std::map<uint32_t, std::vector<Instruction>> functions;

 private:
  void apply_group(const Instruction& in) {
    for (const uint32_t kind : {spv::DecorationDescriptorSet, spv::DecorationBinding}) {
      const std::optional<uint32_t> value = decoration(in.word(1), kind);
      for (const uint32_t target : value ? in.from(2) : in.from(in.size())) {
        decorations_[{target, kNoMember, kind}] = *value;
        if (kind == spv::DecorationBinding) variables.insert(target);
      }
    }
  }

  std::map<uint32_t, Instruction> definitions_;
  std::map<std::array<uint32_t, 3>, uint32_t> decorations_;
};

/// Follows each pointer and handle from its variable to the instructions that use it.
class UseFinder {
 public:
  explicit UseFinder(const LooseIndex& module) : module_(module) {}

  ResourceUse run() {
    gather_code();
    for (const uint32_t variable : module_.variables) {
      const uint32_t held = module_.at(module_.type_of(variable).word(3)).op;
      const bool is_array = held == spv::OpTypeArray || held == spv::OpTypeRuntimeArray;
      const bool is_known = module_.at(variable).op == spv::OpVariable;
      origins_[variable] = {{variable, is_array || !is_known ? kAnyElement : kOnlyElement}};
    }
    // Only calls and loops lead backwards, so few rounds are needed.
    for (grew_ = true; std::exchange(grew_, false);) {
      for (const auto& [in, certain] : code_) visit(in, certain);
    }
    for (const auto& [in, certain] : code_) note_addresses(in);
    use_.loads_addresses |= converts_to_pointer_ && (loads_wide_integer_ || (loads_integer_ && joins_halves_));
    for (auto& [place, binding] : bindings_) use_.bindings.push_back(std::move(binding));
    return std::move(use_);
  }

 private:
  static constexpr uint32_t kOnlyElement = 0;
  static constexpr uint32_t kAnyElement = UINT32_MAX;
  using Origin = std::pair<uint32_t, uint32_t>;  // The variable, and the id of the index into it.

  void gather_code() {
    std::set<uint32_t> seen{module_.entry};
    for (std::vector<std::pair<uint32_t, bool>> open{{module_.entry, true}}; !open.empty();) {
      auto [function, certain] = open.back();
      open.pop_back();
      const auto body = module_.functions.find(function);
      if (body == module_.functions.end()) continue;
      size_t blocks = 0;
      for (const Instruction& in : body->second) {
        if (in.op == spv::OpLabel && ++blocks > 1) certain = false;
        if (in.op == spv::OpFunctionCall && seen.insert(in.word(3)).second) open.emplace_back(in.word(3), certain);
        if (in.op == spv::OpExtInst && module_.at(in.word(3)).string_at(2).starts_with("NonSemantic.")) continue;
        // Cooperative matrix instructions call the functions that they name.
        if (in.op > spv::OpPtrDiff && in.op != kOpDebugWithForwardRefs) {
          mark_ids(in, 1, is_id_);
          for (size_t word = 1; word < in.size(); ++word) {
            if (is_id_[word] && module_.functions.contains(in.word(word)) && seen.insert(in.word(word)).second)
              open.emplace_back(in.word(word), false);
          }
        }
        code_.emplace_back(in, certain);
        // A variable that is stored to once, and named by nothing but loads, is a copy of that value.
        if (in.op == spv::OpStore && !only_stores_.emplace(in.word(1), in.word(2)).second) only_stores_[in.word(1)] = 0;
        if (in.op == spv::OpFunctionCall || in.op == spv::OpExtInst || in.op == spv::OpCopyMemory) {
          for (const uint32_t operand : in.from(1)) only_stores_[operand] = 0;
        }
      }
    }
  }

  void visit(const Instruction& in, bool certain) {
    mark_ids(in, 1, is_id_);
    const Form form = form_of(in.op).value_or(Form{});
    for (size_t word = form.has_result ? form.result_word() + 1 : 1; word < in.size(); ++word) {
      const auto found = is_id_[word] && in.op != spv::OpSwitch ? origins_.find(in.word(word)) : origins_.end();
      if (found == origins_.end()) continue;
      for (const Origin& origin : std::set(found->second)) follow(in, word, origin, certain);
    }
  }

  void follow(const Instruction& in, size_t word, Origin origin, bool certain) {
    const uint32_t op = in.op;
    if (is_access_chain(op) && origin.second == kAnyElement && in.size() > 4 && module_.variables.contains(in.word(3)))
      origin.second = in.word(4);
    if (op == spv::OpFunctionCall) return pass_argument(in, word, origin);
    const uint32_t result_type = module_.at(in.word(1)).op;
    const bool loads_handle =
        op == spv::OpLoad && result_type >= spv::OpTypeImage && result_type <= spv::OpTypeSampledImage;
    const bool derives = loads_handle || is_access_chain(op) || op == spv::OpPtrAccessChain ||
                         op == spv::OpCopyObject || op == spv::OpSelect || op == spv::OpPhi ||
                         op == spv::OpImageTexelPointer || op == spv::OpSampledImage || op == spv::OpImage;
    if (derives) grew_ |= origins_[in.word(2)].insert(origin).second;

    const bool asks_size =
        op == spv::OpArrayLength || (op >= spv::OpImageQueryFormat && op <= spv::OpImageQuerySamples);
    const bool only_writes = word == 1 && (op == spv::OpStore || op == spv::OpImageWrite || op == spv::OpAtomicStore ||
                                           op == spv::OpCopyMemory || std::ranges::count(kMatrixStores, op) > 0);
    note(origin, certain && !derives, !derives && !asks_size && !only_writes,
         !derives && !asks_size && !only_reads(in, word));
  }

  static bool only_reads(const Instruction& in, size_t word) {
    const uint32_t op = in.op;
    return op == spv::OpLoad || op == spv::OpAtomicLoad || (op == spv::OpCopyMemory && word == 2) ||
           (op >= spv::OpImageSampleImplicitLod && op <= spv::OpImageRead) ||
           (op >= spv::OpImageSparseSampleImplicitLod && op <= spv::OpImageSparseDrefGather) ||
           op == spv::OpImageSparseRead || std::ranges::count(kMatrixLoads, op) > 0;
  }

  void pass_argument(const Instruction& call, size_t word, const Origin& origin) {
    note(origin, false, false, false);
    const auto callee = module_.functions.find(call.word(3));
    if (callee == module_.functions.end()) return;
    size_t position = 4;
    for (const Instruction& in : callee->second) {
      if (in.op == spv::OpLabel) break;
      if (in.op == spv::OpFunctionParameter && position++ == word) grew_ |= origins_[in.word(2)].insert(origin).second;
    }
    // A function may return the pointer.
    if (module_.at(call.word(1)).op == spv::OpTypePointer) grew_ |= origins_[call.word(2)].insert(origin).second;
  }

  void note(const Origin& origin, bool certain, bool reads, bool writes) {
    const uint32_t set = module_.decoration(origin.first, spv::DecorationDescriptorSet).value_or(0);
    const uint32_t number = module_.decoration(origin.first, spv::DecorationBinding).value_or(0);
    BindingUse& binding = bindings_.try_emplace({set, number}, BindingUse{set, number}).first->second;
    binding.read |= reads;
    binding.written |= writes;
    if (writes && std::ranges::count(binding.written_variables, origin.first) == 0)
      binding.written_variables.push_back(origin.first);
    ElementAccess access = element_of(origin.second);
    access.certain = certain;
    if (std::ranges::count(binding.accesses, access) == 0) binding.accesses.push_back(access);
  }

  ElementAccess element_of(uint32_t index) const {
    using enum ElementAccess::Index;
    if (index == kOnlyElement) return {};
    for (uint32_t step = 0; step < kMostSteps; ++step) {
      const Instruction in = module_.at(index);
      const Instruction type = module_.type_of(index);
      if (type.op != spv::OpTypeInt || type.word(2) != 32) break;
      const std::optional<uint32_t> id = module_.decoration(index, spv::DecorationSpecId);
      if (in.op == spv::OpSpecConstant && id) return {specialized, in.word(3), *id};
      if (in.op == spv::OpConstant || in.op == spv::OpConstantNull) return {constant, in.word(3)};
      if (in.op != spv::OpLoad && in.op != spv::OpCopyObject && in.op != spv::OpBitcast) break;
      index = in.word(3);
      if (in.op != spv::OpLoad) continue;
      if (const std::optional<uint32_t> offset = pushed_offset(module_.at(index))) return {pushed, 0, *offset};
      const Instruction variable = module_.at(index);
      const auto stored = only_stores_.find(index);
      const bool is_plain = variable.op == spv::OpVariable && variable.word(3) == spv::StorageClassFunction;
      if (!is_plain || variable.size() > 4 || stored == only_stores_.end()) break;
      index = stored->second;
    }
    return {computed};
  }

  std::optional<uint32_t> pushed_offset(const Instruction& chain) const {
    const Instruction base = module_.at(chain.word(3));
    if (!is_access_chain(chain.op) || base.op != spv::OpVariable || base.word(3) != spv::StorageClassPushConstant)
      return std::nullopt;
    uint32_t type = module_.type_of(chain.word(3)).word(3);
    uint32_t offset = 0;
    for (const uint32_t id : chain.from(4)) {
      const Instruction outer = module_.at(type);
      const uint32_t index = module_.at(id).word(3);
      const bool is_struct = outer.op == spv::OpTypeStruct;
      const std::optional<uint32_t> step = is_struct ? module_.decoration(type, spv::DecorationOffset, index)
                                           : outer.op == spv::OpTypeVector
                                               ? 4
                                               : module_.decoration(type, spv::DecorationArrayStride);
      if (module_.at(id).op != spv::OpConstant || !step) return std::nullopt;
      offset += is_struct ? *step : *step * index;
      type = outer.word(is_struct ? 2 + size_t{index} : 2);
    }
    return offset;
  }

  static bool is_address(const Instruction& type) {
    constexpr uint32_t kOpTypeUntypedPointer = 4417;
    return (type.op == spv::OpTypePointer || type.op == kOpTypeUntypedPointer) &&
           type.word(2) == spv::StorageClassPhysicalStorageBuffer;
  }

  /// Whether it makes 64 bits of narrower parts that are not simply a push constant.
  bool joins_halves(const Instruction& in) const {
    const Instruction result = module_.at(in.word(1));
    if (!is_address(result) && (result.op != spv::OpTypeInt || result.word(2) != 64)) return false;
    if (in.op == spv::OpShiftLeftLogical) return module_.at(in.word(4)).word(3) == 32;
    if (in.op != spv::OpBitcast || module_.type_of(in.word(3)).op != spv::OpTypeVector) return false;
    const Instruction halves = module_.at(in.word(3));
    return halves.op != spv::OpLoad || module_.type_of(halves.word(3)).word(2) != spv::StorageClassPushConstant;
  }

  void note_addresses(const Instruction& in) {
    converts_to_pointer_ |=
        (in.op == spv::OpConvertUToPtr || in.op == spv::OpBitcast) && is_address(module_.at(in.word(1)));
    joins_halves_ |= (in.op == spv::OpBitcast || in.op == spv::OpShiftLeftLogical) && joins_halves(in);
    const uint32_t source = in.op == spv::OpLoad ? module_.type_of(in.word(3)).word(2) : 0;
    if (source == spv::StorageClassUniform || source == spv::StorageClassStorageBuffer ||
        source == spv::StorageClassPhysicalStorageBuffer)
      note_loaded_type(in.word(1), 0);

    const std::optional<Form> form = form_of(in.op);
    const bool accesses = !form || in.op == spv::OpLoad || in.op == spv::OpStore || in.op == spv::OpCopyMemory ||
                          (in.op >= spv::OpAtomicLoad && in.op <= spv::OpAtomicXor) || in.op > spv::OpPtrDiff ||
                          in.op == spv::OpExtInst;
    if (!accesses) return;
    mark_ids(in, 1, is_id_);
    for (size_t word = 1; word < (in.op == spv::OpStore ? 2 : in.size()); ++word) {
      if (!is_id_[word] || (in.op == spv::OpLoad && word != 3) || !is_address(module_.type_of(in.word(word)))) continue;
      use_.uses_addresses = true;
      use_.writes_addresses |= !only_reads(in, word);
    }
  }

  void note_loaded_type(uint32_t id, uint32_t depth) {
    if (depth > kMostSteps || !loaded_types_.insert(id).second) return;
    const Instruction type = module_.at(id);
    use_.loads_addresses |= is_address(type);
    const Instruction scalar = type.op == spv::OpTypeVector ? module_.at(type.word(2)) : type;
    loads_integer_ |= scalar.op == spv::OpTypeInt;
    loads_wide_integer_ |= scalar.op == spv::OpTypeInt && (scalar.word(2) == 64 || type.op == spv::OpTypeVector);
    if (type.op == spv::OpTypeArray) note_loaded_type(type.word(2), depth + 1);
    for (const uint32_t member : type.from(type.op == spv::OpTypeStruct ? 2 : type.size()))
      note_loaded_type(member, depth + 1);
  }

  const LooseIndex& module_;
  std::vector<std::pair<Instruction, bool>> code_;  // All that the entry point reaches, and whether it surely runs.
  std::map<uint32_t, uint32_t> only_stores_;
  std::map<uint32_t, std::set<Origin>> origins_;
  std::map<std::pair<uint32_t, uint32_t>, BindingUse> bindings_;
  std::set<uint32_t> loaded_types_;
  std::vector<bool> is_id_;
  ResourceUse use_;
  bool grew_ = false;
  bool converts_to_pointer_ = false;
  bool loads_integer_ = false;
  bool loads_wide_integer_ = false;
  bool joins_halves_ = false;
};

}  // namespace

const BindingUse* ResourceUse::find(uint32_t set, uint32_t binding) const {
  const auto found =
      std::ranges::find_if(bindings, [&](const BindingUse& use) { return use.set == set && use.binding == binding; });
  return found == bindings.end() ? nullptr : &*found;
}

std::optional<ResourceUse> find_resource_use(std::span<const uint32_t> words, std::string_view entry_point) {
  if (words.size() < kHeaderWords || words[0] != spv::MagicNumber) return std::nullopt;
  const LooseIndex module(words, entry_point);
  if (!module.functions.contains(module.entry)) return std::nullopt;
  return UseFinder(module).run();
}

}  // namespace wr::spirv
