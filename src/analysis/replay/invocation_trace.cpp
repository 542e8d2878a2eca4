#include "analysis/replay/invocation_trace.hpp"

#include <fmt/core.h>
#include <spirv-tools/libspirv.h>
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "shader/source.hpp"
#include "shader/spirv.hpp"

namespace wr::analysis {
namespace {

using shader::Instruction;
using shader::Literal;
using Numbers = Measured<std::vector<Literal>>;

class TraceReader {
 public:
  TraceReader(const shader::Program& program, const std::vector<spirv::TraceSite>& sites, std::string_view record)
      : program_(program), module_(program.module), sites_(sites), words_(record.size() / sizeof(uint32_t)) {
    std::memcpy(words_.data(), record.data(), words_.size() * sizeof(uint32_t));
  }

  InvocationTrace run(size_t most_steps) {
    InvocationTrace trace;
    const size_t room = words_.size() / spirv::kTraceEventWords - 1;
    trace.truncated = words_.at(0) > room;
    const size_t events = std::min<size_t>(words_[0], room);
    const Instruction* previous = nullptr;
    for (size_t event = 0; event < events;) {
      const uint32_t index = words_[(event + 1) * spirv::kTraceEventWords + spirv::kTraceSiteWord];
      if (index >= sites_.size()) throw Error("the shader overwrote its own trace, so it writes out of bounds");
      const spirv::TraceSite& site = sites_[index];
      if (event + site.events() > events) break;
      read_operands(site, event);
      event += site.events();

      const Instruction& in = instruction_at(site.word);
      const shader::Location& place = location_of(site.word);
      if (starts_step(previous, in, place, trace)) {
        if (trace.steps.size() == most_steps) return {{}, std::move(trace.steps), true};
        trace.steps.push_back({place.function, place.file, place.line, place.text, site.word});
      }
      previous = &in;
      if (site.subject != 0) trace.steps.back().values.push_back(value_of(in, site.subject));
    }
    return trace;
  }

 private:
  static bool starts_step(const Instruction* previous, const Instruction& in, const shader::Location& place,
                          const InvocationTrace& trace) {
    if (previous == nullptr || in.offset <= previous->offset) return true;
    const TraceStep& last = trace.steps.back();
    if (place.line != last.line || place.file != last.file || place.function != last.function) return true;
    return !place.line && previous->result == 0;
  }

  const Instruction& instruction_at(uint32_t word) const {
    return *std::ranges::lower_bound(module_.instructions(), word, {}, &Instruction::offset);
  }

  const shader::Location& location_of(uint32_t word) {
    const auto [entry, is_new] = locations_.try_emplace(word);
    if (is_new) entry->second = shader::locate(module_, word);
    return entry->second;
  }

  void read_operands(const spirv::TraceSite& site, size_t event) {
    size_t taken = 0;
    const auto take = [&] {
      const size_t word = taken++;
      return uint64_t{words_[(event + 1 + word / spirv::kTraceValueWords) * spirv::kTraceEventWords +
                             word % spirv::kTraceValueWords]};
    };
    for (const spirv::TraceOperand& operand : site.operands) {
      std::vector<Literal> numbers;
      for (const uint32_t type_id : operand.scalar_types) {
        const shader::ScalarType type = program_.declarations.type(type_id).scalar;
        uint64_t bits = take();
        if (type.width == 64) bits |= take() << 32;
        const bool was_widened = type.is_float() && type.width < 32;
        numbers.push_back(
            was_widened ? shader::Scalar::from_real(type, std::bit_cast<float>(static_cast<uint32_t>(bits))).literal()
                        : shader::Scalar{type, bits & type.mask()}.literal());
      }
      known_[operand.id] = std::move(numbers);
    }
  }

  std::string text_of(uint32_t id) const {
    const auto found = known_.find(id);
    if (found == known_.end()) {
      const Measured<uint64_t> constant = program_.declarations.integer(id);
      return constant.index() == 0 ? std::to_string(std::get<0>(constant)) : "?";
    }
    std::string text;
    for (const Literal& number : found->second)
      text += (text.empty() ? "" : ",") + std::visit([](const auto& held) { return fmt::format("{}", held); }, number);
    return text;
  }

  /// As the source would write what a pointer or a handle stands for, with the indices that it had at that time.
  std::string path_of(uint32_t id, uint32_t depth = 0) const {
    const Instruction* in = module_.find(id);
    if (in == nullptr || depth > shader::kMaxTypeDepth) return "?";
    if (in->op == spv::OpLoad || in->op == spv::OpCopyObject || in->op == spv::OpImage)
      return path_of((*in)[3], depth + 1);
    if (in->op == spv::OpImageTexelPointer)
      return fmt::format("{}({})", path_of((*in)[3], depth + 1), text_of((*in)[4]));
    if (in->op != spv::OpAccessChain && in->op != spv::OpInBoundsAccessChain) return root_name(*in);

    std::string path = path_of((*in)[3], depth + 1);
    const shader::Type* type = &program_.declarations.type(program_.declarations.type_of((*in)[3]).element);
    for (const uint32_t index : in->from(4)) {
      uint32_t member = 0;
      if (type->op == spv::OpTypeStruct) {
        member = module_.definition(index).word(3);
        const std::string name = module_.name(type->id, member);
        path += (path.empty() ? "" : ".") + (name.empty() ? fmt::format("_m{}", member) : name);
      } else {
        path += fmt::format("[{}]", text_of(index));
      }
      type = &program_.declarations.part_type(*type, member);
    }
    return path;
  }

  std::string root_name(const Instruction& in) const {
    if (std::string name = module_.name(in.result); !name.empty()) return name;
    // The members of a nameless block go by their own names.
    if (in.op == spv::OpVariable && !module_.name(program_.block(in).id, 0).empty()) return "";
    const std::optional<uint32_t> binding = module_.decoration(in.result, spv::DecorationBinding);
    if (!binding) return fmt::format("%{}", in.result);
    return fmt::format("binding {}.{}", module_.decoration(in.result, spv::DecorationDescriptorSet).value_or(0),
                       *binding);
  }

  std::string type_name(const shader::Type& type) const {
    if (type.op == spv::OpTypeStruct) return module_.name(type.id).empty() ? "struct" : module_.name(type.id);
    if (!type.is_composite()) return type.scalar.kind == shader::Kind::none ? "opaque" : type.scalar.name();
    const std::string length = type.length.index() == 0 ? std::to_string(std::get<0>(type.length)) : "";
    return type_name(program_.declarations.type(type.element)) + (type.is_array() ? "[" + length + "]" : "x" + length);
  }

  TracedValue value_of(const Instruction& in, uint32_t subject) const {
    using enum TracedValue::Kind;
    const auto found = known_.find(subject);
    TracedValue value{computed, spvOpcodeString(in.op), type_name(program_.declarations.type_of(subject)),
                      found != known_.end() ? Numbers(found->second) : Numbers(Unavailable::unsupported)};
    const auto is = [&value](TracedValue::Kind kind, std::string name) {
      value.kind = kind;
      value.name = std::move(name);
    };
    if (in.op == spv::OpStore) is(stored, path_of(in[1]));
    if (in.op == spv::OpImageWrite) is(stored, fmt::format("{}({})", path_of(in[1]), text_of(in[2])));
    if (in.op == spv::OpAtomicStore) is(stored, path_of(in[1]));
    if (in.op == spv::OpLoad) is(loaded, path_of(in[3]));
    if (in.op == spv::OpImageRead || in.op == spv::OpImageFetch)
      is(loaded, fmt::format("{}({})", path_of(in[3]), text_of(in[4])));
    if (in.result != 0 && shader::within(in.op, spv::OpAtomicLoad, spv::OpAtomicXor))
      is(loaded, fmt::format("{}({})", value.name, path_of(in[3])));
    if (in.op == spv::OpBranchConditional || in.op == spv::OpSwitch) is(condition, "condition");
    if (in.op == spv::OpReturnValue) is(returned, "return");
    if (in.op == spv::OpFunctionCall) {
      const std::string mangled = module_.name(in[3]);
      if (!mangled.empty()) value.name = mangled.substr(0, mangled.find('(')) + "()";
    }
    return value;
  }

  const shader::Program& program_;
  const shader::Module& module_;
  const std::vector<spirv::TraceSite>& sites_;
  std::vector<uint32_t> words_;
  std::map<uint32_t, std::vector<Literal>> known_;  // The latest value of each id that was recorded.
  std::map<uint32_t, shader::Location> locations_;
};

}  // namespace

InvocationTrace read_invocation_trace(const shader::Program& program, const std::vector<spirv::TraceSite>& sites,
                                      std::string_view record, size_t most_steps) {
  return TraceReader(program, sites, record).run(most_steps);
}

}  // namespace wr::analysis
