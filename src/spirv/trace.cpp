#include "spirv/trace.hpp"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <set>
#include <spirv/unified1/spirv.hpp>

#include "spirv/entry_wrapper.hpp"
#include "spirv/grammar.hpp"

namespace wr::spirv {
namespace {

constexpr size_t kMostTracedNumbers = 32;  // In one value.
constexpr uint32_t kMostTraceDepth = 16;   // Of a type, and of a chain of pointers.

/// Declares the record and the function that appends one event to it.
class TraceRecorder {
 public:
  TraceRecorder(EntryWrapper& wrapper, const TraceRequest& request) : wrapper_(wrapper), request_(request) {
    declare_record();
    define_append();
  }

  /// In the wrapper, before the shader's own code.
  void choose_invocation() {
    Code& code = wrapper_.code();
    const uint32_t id = wrapper_.load_built_in(spv::BuiltInGlobalInvocationId, 3);
    uint32_t next = editor_.uint_constant(1);
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint32_t own = code.value(spv::OpCompositeExtract, uint_, {id, axis});
      const uint32_t same = code.value(spv::OpIEqual, bool_, {own, editor_.uint_constant(request_.invocation[axis])});
      next = code.value(spv::OpSelect, uint_, {same, next, editor_.uint_constant(0)});
    }
    code.statement(spv::OpStore, {next_, next});
  }

  void append(Code& code, uint32_t site, Words values) {
    const size_t events = std::max<size_t>((values.size() + kTraceValueWords - 1) / kTraceValueWords, 1);
    values.resize(events * kTraceValueWords, editor_.uint_constant(0));
    for (auto first = values.begin(); first != values.end(); first += kTraceValueWords) {
      const uint32_t vector = code.value(spv::OpCompositeConstruct, uvec4_, {first, first + kTraceValueWords});
      code.value(spv::OpFunctionCall, void_, {append_, editor_.uint_constant(site), vector});
    }
  }

  std::array<uint32_t, 2> variables() const { return {record_, next_}; }

 private:
  void declare_record() {
    for (const Instruction& in : editor_.module().section(Section::annotations)) {
      require(in.op != spv::OpDecorate || in.word(2) != spv::DecorationDescriptorSet || in.word(3) != request_.set,
              Refusal::set_in_use);
    }
    const uint32_t event = editor_.new_type(spv::OpTypeStruct, {uvec4_, uint_});
    editor_.decorate_member(event, 0, {spv::DecorationOffset, 0});
    editor_.decorate_member(event, 1, {spv::DecorationOffset, kTraceSiteWord * 4});
    const uint32_t array = editor_.new_type(spv::OpTypeRuntimeArray, {event});
    editor_.decorate(array, {spv::DecorationArrayStride, kTraceEventWords * 4});
    const uint32_t block = editor_.new_type(spv::OpTypeStruct, {array});
    editor_.decorate(block, {storage_ == spv::StorageClassUniform ? spv::DecorationBufferBlock : spv::DecorationBlock});
    editor_.decorate_member(block, 0, {spv::DecorationOffset, 0});
    record_ = editor_.new_variable(storage_, block);
    editor_.decorate(record_, {spv::DecorationDescriptorSet, request_.set});
    editor_.decorate(record_, {spv::DecorationBinding, 0});
    wrapper_.use_variable(record_, storage_);
    next_ = editor_.new_variable(spv::StorageClassPrivate, uint_);
    wrapper_.use_variable(next_, spv::StorageClassPrivate);
  }

  template <class Body>
  void only_if(Code& code, uint32_t condition, const Body& body) {
    const uint32_t then = editor_.new_id();
    const uint32_t merge = editor_.new_id();
    code.statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    code.statement(spv::OpBranchConditional, {condition, then, merge});
    code.statement(spv::OpLabel, {then});
    body();
    code.statement(spv::OpBranch, {merge});
    code.statement(spv::OpLabel, {merge});
  }

  /// A function, so that no block of the shader's has to be split.
  void define_append() {
    Code code(editor_);
    const uint32_t zero = editor_.uint_constant(0);
    const uint32_t one = editor_.uint_constant(1);
    const auto store = [&](uint32_t type, Words indices, uint32_t value) {
      indices.insert(indices.begin(), {record_, zero});
      code.statement(spv::OpStore,
                     {code.value(spv::OpAccessChain, editor_.pointer_type(storage_, type), indices), value});
    };
    append_ = code.value(spv::OpFunction, void_,
                         {spv::FunctionControlMaskNone, editor_.type(spv::OpTypeFunction, {void_, uint_, uvec4_})});
    const uint32_t site = code.value(spv::OpFunctionParameter, uint_, {});
    const uint32_t values = code.value(spv::OpFunctionParameter, uvec4_, {});
    code.statement(spv::OpLabel, {editor_.new_id()});
    const uint32_t next = code.value(spv::OpLoad, uint_, {next_});
    only_if(code, code.value(spv::OpINotEqual, bool_, {next, zero}), [&] {
      const uint32_t fits = code.value(spv::OpULessThanEqual, bool_, {next, editor_.uint_constant(request_.events)});
      // An event that finds no room goes to event 0, whose count is stored last. After it, recording stops.
      const uint32_t slot = code.value(spv::OpSelect, uint_, {fits, next, zero});
      store(uvec4_, {slot, zero}, values);
      store(uint_, {slot, one}, site);
      store(uint_, {zero, zero, zero}, next);
      const uint32_t after = code.value(spv::OpIAdd, uint_, {next, one});
      code.statement(spv::OpStore, {next_, code.value(spv::OpSelect, uint_, {fits, after, zero})});
    });
    code.statement(spv::OpReturn, {});
    code.statement(spv::OpFunctionEnd, {});
    editor_.append(Section::functions, code.take());
  }

  EntryWrapper& wrapper_;
  const TraceRequest& request_;
  Editor& editor_ = wrapper_.editor();
  uint32_t storage_ =
      editor_.module().version() < version_1(3) ? spv::StorageClassUniform : spv::StorageClassStorageBuffer;
  uint32_t void_ = editor_.type(spv::OpTypeVoid, {});
  uint32_t bool_ = editor_.type(spv::OpTypeBool, {});
  uint32_t uint_ = editor_.uint_type();
  uint32_t uvec4_ = editor_.type(spv::OpTypeVector, {uint_, 4});
  uint32_t record_ = 0;
  uint32_t next_ = 0;  // The event that the invocation writes next, or 0 if it records nothing.
  uint32_t append_ = 0;
};

/// Turns values into 32-bit words.
class TraceFlattener {
 public:
  explicit TraceFlattener(Editor& editor) : editor_(editor) {}

  /// False if the type has anything but plain numbers, or too many.
  bool list_scalars(uint32_t type_id, Words& scalars, uint32_t depth = 0) const {
    const Instruction& type = module_.definition(type_id);
    if (type.op == spv::OpTypeBool || type.op == spv::OpTypeInt || (type.op == spv::OpTypeFloat && type.size() == 3)) {
      scalars.push_back(type_id);
      return scalars.size() <= kMostTracedNumbers;
    }
    const uint32_t parts = depth < kMostTraceDepth ? parts_of(type) : 0;
    for (uint32_t part = 0; part < parts; ++part) {
      if (!list_scalars(part_type(type, part), scalars, depth + 1)) return false;
    }
    return parts > 0;
  }

  void flatten(Code& code, uint32_t value, uint32_t type_id, Words& words) {
    const Instruction& type = module_.definition(type_id);
    const bool is_vector = type.op == spv::OpTypeVector;
    const Instruction& scalar = is_vector ? module_.definition(type.word(2)) : type;
    const bool is_number = scalar.op == spv::OpTypeInt || scalar.op == spv::OpTypeFloat;
    if (is_number && scalar.word(2) < 32) {
      // A module that may only store narrow numbers may convert them, but not take a vector of them apart.
      const bool is_real = scalar.op == spv::OpTypeFloat;
      const uint32_t wide = is_real ? editor_.type(spv::OpTypeFloat, {32}) : uint_;
      const uint32_t count = is_vector ? type.word(3) : 1;
      const uint32_t widened = code.value(is_real ? spv::OpFConvert : spv::OpUConvert,
                                          is_vector ? editor_.type(spv::OpTypeVector, {wide, count}) : wide, {value});
      for (uint32_t part = 0; part < count; ++part) {
        const uint32_t one = is_vector ? code.value(spv::OpCompositeExtract, wide, {widened, part}) : widened;
        words.push_back(is_real ? code.value(spv::OpBitcast, uint_, {one}) : one);
      }
    } else if (type.op == spv::OpTypeBool) {
      words.push_back(code.value(spv::OpSelect, uint_, {value, editor_.uint_constant(1), editor_.uint_constant(0)}));
    } else if (is_number && !is_vector && type.word(2) == 64) {
      const uint32_t pair = code.value(spv::OpBitcast, editor_.type(spv::OpTypeVector, {uint_, 2}), {value});
      for (const uint32_t half : {0U, 1U}) words.push_back(code.value(spv::OpCompositeExtract, uint_, {pair, half}));
    } else if (is_number && !is_vector) {
      words.push_back(type_id == uint_ ? value : code.value(spv::OpBitcast, uint_, {value}));
    } else {
      for (uint32_t part = 0; part < parts_of(type); ++part) {
        const uint32_t inner = part_type(type, part);
        flatten(code, code.value(spv::OpCompositeExtract, inner, {value, part}), inner, words);
      }
    }
  }

 private:
  uint32_t parts_of(const Instruction& type) const {
    if (type.op == spv::OpTypeStruct) return static_cast<uint32_t>(type.from(2).size());
    if (type.op == spv::OpTypeVector || type.op == spv::OpTypeMatrix) return type.word(3);
    if (type.op != spv::OpTypeArray) return 0;
    const Instruction& length = module_.definition(type.word(3));
    return length.op == spv::OpConstant ? length.word(3) : 0;
  }
  static uint32_t part_type(const Instruction& type, uint32_t part) {
    return type.word(type.op == spv::OpTypeStruct ? 2 + size_t{part} : 2);
  }

  Editor& editor_;
  const ModuleIndex& module_ = editor_.module();
  uint32_t uint_ = editor_.uint_type();
};

class TracePass {
 public:
  TracePass(EntryWrapper& wrapper, const TraceRequest& request) : wrapper_(wrapper), recorder_(wrapper, request) {}

  std::vector<TraceSite> run() {
    std::set<uint32_t> seen{wrapper_.original_function()};
    for (Words open{wrapper_.original_function()}; !open.empty();) {
      const std::span<const Instruction> body = module_.function(open.back());
      open.pop_back();
      for (const Instruction& in : body) {
        if (in.op == spv::OpFunctionCall && seen.insert(in.word(3)).second) open.push_back(in.word(3));
      }
      trace_function(body);
    }
    list_in_other_entry_points();
    recorder_.choose_invocation();
    wrapper_.call_original();
    wrapper_.finish();
    return std::move(sites_);
  }

 private:
  /// They may share a function with the traced one, and must then list what it uses.
  void list_in_other_entry_points() {
    for (const Instruction& entry : module_.section(Section::entry_points)) {
      if (module_.version() < version_1(4) || entry.word(2) == wrapper_.original_function()) continue;
      Words operands(entry.from(1).begin(), entry.from(1).end());
      for (const uint32_t variable : recorder_.variables()) operands.push_back(variable);
      editor_.replace(entry, make_instruction(spv::OpEntryPoint, operands));
    }
  }

  bool is_debug_info(const Instruction& in) const {
    return in.op == spv::OpExtInst && module_.definition(in.word(3)).string_at(2).starts_with("NonSemantic.Shader");
  }

  void trace_function(std::span<const Instruction> body) {
    bool has_new_line = false;
    std::vector<const Instruction*> phis;
    for (size_t at = 0; at + 1 < body.size(); ++at) {
      const Instruction& in = body[at];
      has_new_line |=
          in.op == spv::OpLine || (is_debug_info(in) && in.word(4) == NonSemanticShaderDebugInfo100DebugLine);
      if (in.op == spv::OpLabel) has_new_line = false;
      if (in.op == spv::OpPhi) phis.push_back(&in);
      // Nothing may come before a block's phis and variables, or between a merge and its branch.
      if (in.op == spv::OpFunction || in.op == spv::OpFunctionParameter || in.op == spv::OpLabel ||
          in.op == spv::OpPhi || in.op == spv::OpVariable || in.op == spv::OpLine || in.op == spv::OpNoLine ||
          is_debug_info(in))
        continue;
      for (const Instruction* phi : std::exchange(phis, {})) add_site(*phi, phi->word(2), {}, in);
      const bool is_merge = in.op == spv::OpSelectionMerge || in.op == spv::OpLoopMerge;
      if (is_merge) ++at;
      trace_instruction(body[at], in, body[std::min(at + 1, body.size() - 1)], std::exchange(has_new_line, false));
    }
  }

  /// Code may go before `before` and, for an instruction with a result, before `after`.
  void trace_instruction(const Instruction& in, const Instruction& before, const Instruction& after, bool starts_line) {
    switch (in.op) {
      case spv::OpStore: return add_site(in, in.word(2), indices_of(in.word(1)), before);
      case spv::OpAtomicStore: return add_site(in, in.word(4), indices_of(in.word(1)), before);
      case spv::OpImageWrite: return add_site(in, in.word(3), indices_of(in.word(1), in.word(2)), before);
      case spv::OpBranchConditional:
      case spv::OpSwitch:
      case spv::OpReturnValue: return add_site(in, in.word(1), {}, before);
      default: break;
    }
    const Form form = form_of(in.op).value_or(Form{});
    Words scalars;
    const bool is_traced = form.has_type && form.has_result && in.op != spv::OpUndef && !loads_own_variable(in) &&
                           flattener_.list_scalars(in.word(1), scalars);
    // A call's own line comes before those of its function.
    if ((starts_line && !is_traced) || in.op == spv::OpFunctionCall) add_site(in, 0, {}, before);
    if (!is_traced) return;
    const bool has_texel = in.op == spv::OpImageRead || in.op == spv::OpImageFetch;
    const bool has_place =
        has_texel || in.op == spv::OpLoad || (in.op >= spv::OpAtomicLoad && in.op <= spv::OpAtomicXor);
    add_site(in, in.word(2), has_place ? indices_of(in.word(3), has_texel ? in.word(4) : 0) : Words{}, after);
  }

  /// What it loads is in the trace already, where it was stored.
  bool loads_own_variable(const Instruction& in) const {
    return in.op == spv::OpLoad &&
           module_.definition(module_.definition(in.word(3)).word(1)).word(2) == spv::StorageClassFunction;
  }

  /// Those on the way to a pointer or a handle that are not constants, and a texel's coordinates.
  Words indices_of(uint32_t id, uint32_t coordinates = 0) const {
    Words indices(coordinates != 0 ? 1 : 0, coordinates);
    for (uint32_t depth = 0; depth < kMostTraceDepth; ++depth) {
      const Instruction& in = module_.definition(id);
      const bool is_chain =
          in.op == spv::OpAccessChain || in.op == spv::OpInBoundsAccessChain || in.op == spv::OpImageTexelPointer;
      if (!is_chain && in.op != spv::OpLoad && in.op != spv::OpCopyObject && in.op != spv::OpImage) break;
      for (const uint32_t index : in.from(is_chain ? 4 : in.size())) {
        if (module_.definition(index).op != spv::OpConstant) indices.push_back(index);
      }
      id = in.word(3);
    }
    return indices;
  }

  void add_site(const Instruction& in, uint32_t subject, Words ids, const Instruction& next) {
    TraceSite site{in.offset, subject};
    if (subject != 0) ids.push_back(subject);
    Code code(editor_);
    Words words;
    for (const uint32_t id : ids) {
      TraceOperand operand{id};
      const uint32_t type = module_.definition(id).word(1);
      if (!flattener_.list_scalars(type, operand.scalar_types)) continue;
      flattener_.flatten(code, id, type, words);
      site.operands.push_back(std::move(operand));
    }
    site.value_words = static_cast<uint32_t>(words.size());
    recorder_.append(code, static_cast<uint32_t>(sites_.size()), std::move(words));
    sites_.push_back(std::move(site));
    editor_.insert_before(next, code.take());
  }

  EntryWrapper& wrapper_;
  TraceRecorder recorder_;
  Editor& editor_ = wrapper_.editor();
  const ModuleIndex& module_ = editor_.module();
  TraceFlattener flattener_{editor_};
  std::vector<TraceSite> sites_;
};

}  // namespace

std::variant<TracedModule, Refusal> add_trace(std::span<const uint32_t> words, std::string_view entry_point,
                                              const TraceRequest& request) {
  try {
    const ModuleIndex module(words);
    Editor editor(module);
    EntryWrapper wrapper(editor, entry_point);
    std::vector<TraceSite> sites = TracePass(wrapper, request).run();
    return TracedModule{editor.finish(), std::move(sites)};
  } catch (const Refused& refused) {
    return refused.reason;
  }
}

}  // namespace wr::spirv
