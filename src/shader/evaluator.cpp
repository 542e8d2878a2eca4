#include "shader/evaluator.hpp"

#include <spirv/unified1/GLSL.std.450.h>
#include <algorithm>

#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

size_t followed_components(const Type& type) {
  if (type.scalar.kind == Kind::none || type.scalar.kind == Kind::address) return 0;
  if (!type.is_composite()) return 1;
  const uint64_t length = type.op == spv::OpTypeVector ? std::get<uint64_t>(type.length) : 0;
  return length <= Value::kMaxComponents ? length : 0;
}

bool is_private(const Type& pointer) {
  return pointer.storage_class == spv::StorageClassFunction || pointer.storage_class == spv::StorageClassPrivate;
}

/// Those that work on each component alone, and that `apply` may know.
bool is_componentwise(uint32_t op) {
  return within(op, spv::OpConvertFToU, spv::OpQuantizeToF16) || op == spv::OpBitcast ||
         within(op, spv::OpSNegate, spv::OpFMod) || within(op, spv::OpLogicalEqual, spv::OpLogicalNot) ||
         within(op, spv::OpIEqual, spv::OpNot);
}

}  // namespace

Value Evaluator::unknown(const Type& type) {
  Value value{.size = followed_components(type)};
  for (size_t index = 0; index < value.size; ++index) value.components[index] = Bounds::any(fresh_symbol());
  return value;
}

Value Evaluator::constant(const Constant& constant) {
  Value value = unknown(*constant.type);
  for (size_t index = 0; index < value.size; ++index) {
    const Constant scalar = constant.type->is_composite() ? program_.declarations.part(constant, index) : constant;
    if (scalar.missing == Unavailable::none) value.components[index] = Bounds::exactly(scalar.bits);
  }
  return value;
}

const Value& Evaluator::value(uint32_t id) {
  if (const auto found = values_.find(id); found != values_.end()) return found->second;
  if (const Constant* known = program_.declarations.find_constant(id)) return values_[id] = constant(*known);
  const Instruction& in = program_.module.definition(id);
  if (!is_variable(in)) return values_[id] = unknown(program_.declarations.type(in.type));
  Value pointer{.variable = id};
  if (in[3] == spv::StorageClassPushConstant) pointer.pushed.type = &program_.contents(in);
  return values_[id] = pointer;
}

void Evaluator::forget(const Instruction& in) { values_.erase(in.result); }

void Evaluator::store(Memory& memory, uint32_t id, const Value& value) const {
  if (value.size == 0) erase(memory, id);
  for (uint32_t index = 0; index < value.size; ++index) memory[{id, index}] = value.components[index];
}

Value Evaluator::load(Memory& memory, uint32_t id, const Type& type) {
  Value value = unknown(type);
  for (uint32_t index = 0; index < value.size; ++index) {
    value.components[index] = memory.try_emplace({id, index}, value.components[index]).first->second;
  }
  return value;
}

void Evaluator::join(Memory& into, const Memory& other) {
  for (auto cell = into.begin(); cell != into.end();) {
    const auto twin = other.find(cell->first);
    if (twin == other.end()) {
      cell = into.erase(cell);
    } else {
      cell->second = shader::join(cell->second, twin->second, fresh_symbol());
      ++cell;
    }
  }
}

void Evaluator::execute(const Instruction& in, Memory& memory) {
  switch (in.op) {
    case spv::OpVariable:
      erase(memory, in.result);
      if (in.size() > 4) store(memory, in.result, value(in[4]));
      return;
    case spv::OpStore: return store_through(in[1], value(in[2]), memory);
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized: return store_through(in[1], {}, memory);
    case spv::OpLoad: return set(in.result, load_through(in, memory));
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: return set(in.result, access(in));
    case spv::OpArrayLength: return set(in.result, array_length(in));
    case spv::OpCopyObject:
    case spv::OpExpectKHR: return set(in.result, value(in[3]));
    case spv::OpExtInst:
      if (program_.module.extended_set(in) != "GLSL.std.450") return forget(in);
      if (in[4] == GLSLstd450Modf || in[4] == GLSLstd450Frexp) store_through(in[6], {}, memory);
      return set(in.result, extended(in, program_.declarations.type(in.type)));
    default:
      if (in.type != 0) set(in.result, compute(in, program_.declarations.type(in.type)));
  }
}

Value Evaluator::access(const Instruction& chain) {
  Value pointer = value(chain[3]);
  for (const uint32_t id : chain.from(4)) {
    const Value& index = value(id);
    const bool is_known = index.size == 1 && index.components[0].exact() && index.components[0].low < Value::kUnknown;
    const auto number = static_cast<uint32_t>(index.components[0].low);
    pointer.component = is_known && pointer.component == Value::kAll ? number : Value::kUnknown;
    if (pointer.pushed.type != nullptr) pointer.pushed = is_known ? pointer.pushed.part(program_, number) : Place();
  }
  return pointer;
}

Value Evaluator::load_through(const Instruction& in, Memory& memory) {
  const Value& pointer = value(in[3]);
  const Type& result = program_.declarations.type(in.type);
  if (pointer.pushed.type != nullptr) return pushed(pointer.pushed);
  Value loaded = unknown(result);
  if (pointer.variable == 0 || pointer.component == Value::kUnknown || loaded.size == 0) return loaded;

  const Instruction& variable = program_.module.definition(pointer.variable);
  const Type& contents = program_.contents(variable);
  Value whole;
  if (is_private(program_.declarations.type(variable.type))) {
    whole = load(memory, pointer.variable, contents);
  } else if (const auto kind = program_.module.decoration(pointer.variable, spv::DecorationBuiltIn)) {
    whole = unknown(contents);
    for (uint32_t axis = 0; axis < std::min<size_t>(whole.size, 3); ++axis)
      whole.components[axis] = built_in(*kind, axis);
  }
  if (pointer.component == Value::kAll && whole.size == loaded.size) return whole;
  if (pointer.component < whole.size) loaded.components[0] = whole.components[pointer.component];
  return loaded;
}

void Evaluator::store_through(uint32_t id, const Value& object, Memory& memory) {
  if (!is_private(program_.declarations.type_of(id))) return;
  const Value& pointer = value(id);
  if (pointer.variable == 0) return memory.clear();
  if (pointer.component == Value::kAll) return store(memory, pointer.variable, object);
  const size_t size = followed_components(program_.contents(program_.module.definition(pointer.variable)));
  if (pointer.component < size && object.size == 1) {
    memory[{pointer.variable, pointer.component}] = object.components[0];
  } else {
    erase(memory, pointer.variable);
  }
}

Value Evaluator::pushed(const Place& place) {
  Value value{.size = followed_components(*place.type)};
  if (value.size == 0 && place.type->is_composite()) value.pushed = place;
  for (uint32_t index = 0; index < value.size; ++index) {
    const Place scalar = place.type->is_composite() ? place.part(program_, index) : place;
    value.components[index] = Bounds::any(symbol_of({spv::StorageClassPushConstant, scalar.offset}));
    if (launch_.state == nullptr) continue;
    const Measured<Scalar> read = read_push_constant(*launch_.state, scalar);
    if (const auto* known = std::get_if<Scalar>(&read)) value.components[index] = Bounds::exactly(known->bits);
  }
  return value;
}

Value Evaluator::array_length(const Instruction& in) {
  Value length = unknown(program_.declarations.type(in.type));
  const Module& module = program_.module;
  const auto binding = module.decoration(in[3], spv::DecorationBinding);
  const uint32_t set = module.decoration(in[3], spv::DecorationDescriptorSet).value_or(0);
  const auto bound = binding ? launch_.buffer_bytes.find({set, *binding}) : launch_.buffer_bytes.end();
  if (bound == launch_.buffer_bytes.end()) return length;
  const Type& block = program_.declarations.type(program_.declarations.type_of(in[3]).element);
  const uint32_t offset = module.decoration(block.id, spv::DecorationOffset, in[4]).value_or(0);
  const uint32_t stride =
      module.decoration(program_.declarations.part_type(block, in[4]).id, spv::DecorationArrayStride).value_or(0);
  if (stride != 0 && bound->second >= offset) length.components[0] = Bounds::exactly((bound->second - offset) / stride);
  return length;
}

Bounds Evaluator::built_in(uint32_t kind, uint32_t axis) {
  const uint64_t symbol = symbol_of({spv::DecorationBuiltIn, kind, axis});
  const auto below = [&](uint64_t first, uint64_t count) {
    const bool fits = count != 0 && count <= UINT32_MAX && first <= UINT32_MAX - count;
    return fits ? Bounds::between(first, first + count - 1, symbol) : Bounds::any(symbol);
  };
  const auto known = [&](uint64_t count) { return count != 0 ? Bounds::exactly(count) : Bounds::any(symbol); };

  // Each is 0 if it is not known.
  const auto* local = std::get_if<Extent>(&program_.local_size);
  const Measured<uint64_t> all = invocations_in(program_.local_size);
  const uint64_t invocations = std::holds_alternative<uint64_t>(all) ? std::get<uint64_t>(all) : 0;
  const uint64_t size = local != nullptr ? (*local)[axis] : 0;
  const uint64_t groups = launch_.groups && launch_.state != nullptr ? (*launch_.groups)[axis] : 0;
  const uint64_t base = launch_.state != nullptr ? launch_.state->base[axis] : 0;
  const uint64_t subgroup = launch_.subgroup_size;
  const uint64_t subgroups = subgroup != 0 ? (invocations + subgroup - 1) / subgroup : 0;
  switch (kind) {
    case spv::BuiltInLocalInvocationId: return below(0, size);
    case spv::BuiltInLocalInvocationIndex: return below(0, invocations);
    case spv::BuiltInWorkgroupId: return below(base, groups);
    case spv::BuiltInGlobalInvocationId: return below(base * size, groups * size);
    case spv::BuiltInNumWorkgroups: return known(groups);
    case spv::BuiltInSubgroupSize: return known(subgroup);
    case spv::BuiltInSubgroupLocalInvocationId: return below(0, subgroup);
    case spv::BuiltInNumSubgroups: return known(subgroups);
    case spv::BuiltInSubgroupId: return below(0, subgroups);
    default: return Bounds::any(fresh_symbol());
  }
}

Value Evaluator::compute(const Instruction& in, const Type& result) {
  if (within(in.op, spv::OpVectorShuffle, spv::OpCompositeInsert)) return rearrange(in, result);
  Value out = unknown(result);
  if (out.size == 0) return out;
  if (in.op == spv::OpSelect) {
    const Value& condition = value(in[3]);
    const Value& yes = value(in[4]);
    const Value& no = value(in[5]);
    for (size_t index = 0; condition.size != 0 && index < std::min({out.size, yes.size, no.size}); ++index) {
      const auto truth = condition.components[std::min(index, condition.size - 1)].exact();
      out.components[index] = truth ? (*truth != 0 ? yes : no).components[index]
                                    : shader::join(yes.components[index], no.components[index], fresh_symbol());
    }
  } else if (in.op == spv::OpAny || in.op == spv::OpAll) {
    const Value& all = value(in[3]);
    for (size_t index = 0; index < all.size; ++index) {
      out.components[0] = index == 0 ? all.components[0]
                                     : apply(in.op == spv::OpAny ? spv::OpLogicalOr : spv::OpLogicalAnd, result.scalar,
                                             result.scalar, out.components[0], all.components[index]);
    }
  } else if (is_componentwise(in.op)) {
    const Value& a = value(in[3]);
    const Value& b = value(in[in.size() - 1]);
    const ScalarType operands = program_.declarations.type_of(in[3]).scalar;
    for (size_t index = 0; a.size == out.size && b.size == out.size && index < out.size; ++index) {
      out.components[index] = apply(in.op, result.scalar, operands, a.components[index], b.components[index]);
    }
  }
  return out;
}

Value Evaluator::rearrange(const Instruction& in, const Type& result) {
  Value out = unknown(result);
  if (in.op == spv::OpCompositeExtract) {
    const Value& whole = value(in[3]);
    if (whole.pushed.type != nullptr) {
      Place place = whole.pushed;
      for (const uint32_t index : in.from(4)) place = place.part(program_, index);
      return pushed(place);
    }
    if (in[4] < whole.size) out.components[0] = whole.components[in[4]];
  } else if (out.size == 0) {
    return out;
  } else if (in.op == spv::OpCompositeInsert) {
    const Value& object = value(in[3]);
    if (value(in[4]).size != out.size || in[5] >= out.size || object.size != 1) return out;
    out = value(in[4]);
    out.components[in[5]] = object.components[0];
  } else if (in.op == spv::OpVectorShuffle) {
    const Value& first = value(in[3]);
    const Value& second = value(in[4]);
    for (size_t index = 0; first.size != 0 && index < out.size; ++index) {
      const size_t source = in[5 + index];
      if (source < first.size + second.size) {
        out.components[index] = source < first.size ? first.components[source] : second.components[source - first.size];
      }
    }
  } else {
    size_t filled = 0;
    for (const uint32_t id : in.from(3)) {
      const Value& part = value(id);
      if (part.size == 0 || part.size > out.size - filled) break;
      for (size_t index = 0; index < part.size; ++index) out.components[filled++] = part.components[index];
    }
  }
  return out;
}

Value Evaluator::extended(const Instruction& in, const Type& result) {
  Value out = unknown(result);
  const uint32_t kind = in[4];
  const bool is_min = kind == GLSLstd450UMin || kind == GLSLstd450SMin;
  const bool is_clamp = kind == GLSLstd450UClamp || kind == GLSLstd450SClamp;
  if (!is_min && !is_clamp && kind != GLSLstd450UMax && kind != GLSLstd450SMax) return out;
  const bool is_signed = kind == GLSLstd450SMin || kind == GLSLstd450SMax || kind == GLSLstd450SClamp;
  const Value& a = value(in[5]);
  const Value& b = value(in[6]);
  const Value& most = value(in[is_clamp ? 7 : 6]);
  for (size_t index = 0; index < std::min({out.size, a.size, b.size, most.size}); ++index) {
    Bounds& component = out.components[index];
    component = extreme(is_min, is_signed, result.scalar, a.components[index], b.components[index]);
    if (is_clamp) component = extreme(true, is_signed, result.scalar, component, most.components[index]);
  }
  return out;
}

}  // namespace wr::shader
