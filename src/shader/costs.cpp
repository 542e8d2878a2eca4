#include "shader/costs.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include "shader/spirv.hpp"

namespace wr::shader {
namespace {

/// With the limit on steps, this keeps every total within 64 bits.
constexpr uint64_t kMaxCount = uint64_t{1} << 40;

/// Bytes for each spv::ImageFormat.
constexpr std::array<uint8_t, 42> kTexelBytes{
    0,  16, 8, 4, 4, 4, 8, 4, 4, 2, 8, 4, 4, 2, 2, 1, 8, 4, 2, 2, 1,  // Unknown, and the float and normalized ones.
    16, 8,  4, 4, 8, 4, 2, 2, 1,                                      // Signed integers.
    16, 8,  4, 4, 4, 8, 4, 2, 2, 1,                                   // Unsigned integers.
    8,  8};

bool costs_nothing_counted(uint32_t op) {
  switch (op) {
    case spv::OpTerminateInvocation:
    case spv::OpDemoteToHelperInvocation:
    case spv::OpIsHelperInvocationEXT:
    case spv::OpReadClockKHR:
    case spv::OpEmitMeshTasksEXT:
    case spv::OpSetMeshOutputsEXT:
    case spv::OpAssumeTrueKHR:
    case spv::OpExpectKHR:
    case spv::OpCooperativeMatrixLengthNV:
    case newer::OpCooperativeMatrixLength:
    case newer::OpCompositeConstructReplicate: return true;
    default: return op <= spv::OpPtrDiff;  // The rest of the core: moves, conversions, comparisons and branches.
  }
}

class Tally {
 public:
  Tally(const Program& program, uint32_t subgroup_size)
      : program_(program), declarations_(program.declarations), subgroup_size_(subgroup_size) {}

  void add(const Instruction& in) {
    if (program_.module.is_debug(in) || add_arithmetic(in) || add_access(in) || costs_nothing_counted(in.op)) return;
    missing = Unavailable::unsupported;
  }

  Counts counts;
  Unavailable missing = Unavailable::none;

 private:
  void add(Count count, const Measured<uint64_t>& amount) {
    const Measured<uint64_t> total = sum(counts[count], amount);
    const auto* known = std::get_if<uint64_t>(&total);
    if (known != nullptr && *known <= kMaxCount) {
      counts[count] = *known;
    } else {
      missing = known != nullptr ? Unavailable::too_large : std::get<Unavailable>(total);
    }
  }

  void add_flops(const Type& type, const Measured<uint64_t>& amount) {
    add(Count::flops, amount);
    if (type.scalar.width == 64) add(Count::float64_flops, amount);
  }

  /// One invocation's part of a total, where a subgroup or a workgroup shares the matrix.
  Measured<uint64_t> share(const Type& type, const Measured<uint64_t>& total) const {
    if (type.op != newer::OpTypeCooperativeMatrix && type.op != spv::OpTypeCooperativeMatrixNV) return total;
    const bool by_workgroup = declarations_.integer(program_.module.definition(type.id)[3]) ==
                              Measured<uint64_t>(uint64_t{spv::ScopeWorkgroup});
    const Measured<uint64_t> sharers = by_workgroup ? invocations_in(program_.local_size) : uint64_t{subgroup_size_};
    const auto* divisor = std::get_if<uint64_t>(&sharers);
    if (divisor == nullptr || *divisor == 0) return Unavailable::not_set;
    const auto* whole = std::get_if<uint64_t>(&total);
    return whole != nullptr ? *whole / *divisor + (*whole % *divisor != 0 ? 1 : 0) : total;
  }

  Measured<uint64_t> components(const Type& type) const {
    if (type.op == spv::OpTypeMatrix) return product(type.length, declarations_.type(type.element).length);
    return type.is_composite() && type.op != spv::OpTypeStruct ? share(type, type.length) : uint64_t{1};
  }

  /// Of summing `terms` products.
  static Measured<uint64_t> dot_flops(const Measured<uint64_t>& terms) {
    Measured<uint64_t> flops = product(terms, uint64_t{2});
    if (auto* known = std::get_if<uint64_t>(&flops); known != nullptr && *known > 0) --*known;
    return flops;
  }

  bool add_arithmetic(const Instruction& in) {
    if (in.type == 0) return false;
    const Type& result = declarations_.type(in.type);
    switch (in.op) {
      case spv::OpFAdd:
      case spv::OpFSub:
      case spv::OpFMul:
      case spv::OpFDiv:
      case spv::OpFRem:
      case spv::OpFMod:
      case spv::OpVectorTimesScalar:
      case spv::OpMatrixTimesScalar:
      case spv::OpOuterProduct: add_flops(result, components(result)); return true;
      case newer::OpFma: add_flops(result, product(components(result), uint64_t{2})); return true;
      case spv::OpDot:
      case spv::OpVectorTimesMatrix:
      case spv::OpMatrixTimesVector:
      case spv::OpMatrixTimesMatrix:
        add_flops(result, product(components(result), dot_flops(declarations_.type_of(in[3]).length)));
        return true;
      case spv::OpCooperativeMatrixMulAddNV:
      case newer::OpCooperativeMatrixMulAdd: {
        const auto depth = declarations_.integer(program_.module.definition(declarations_.type_of(in[3]).id)[5]);
        const auto each = share(result, product(result.length, product(depth, uint64_t{2})));
        result.scalar.is_float() ? add_flops(result, each) : add(Count::integer_ops, each);
        return true;
      }
      case spv::OpExtInst: add_extended(in, result); return true;
      default: break;
    }
    if (in.op == spv::OpSNegate || within(in.op, spv::OpIAdd, spv::OpSMod) ||
        within(in.op, spv::OpIAddCarry, spv::OpSMulExtended) ||
        within(in.op, spv::OpShiftRightLogical, spv::OpBitCount)) {
      add(Count::integer_ops, components(declarations_.type_of(in[3])));
    } else if (within(in.op, spv::OpSDot, spv::OpSUDotAccSat)) {
      const Type& factor = declarations_.type_of(in[3]);
      add(Count::integer_ops, dot_flops(factor.is_composite() ? factor.length : uint64_t{4}));  // Else packed bytes.
      if (in.op >= spv::OpSDotAccSat) add(Count::integer_ops, uint64_t{1});
    } else if (within(in.op, spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap) ||
               within(in.op, spv::OpSubgroupAllKHR, spv::OpSubgroupReadInvocationKHR) ||
               within(in.op, spv::OpSubgroupBallotKHR, spv::OpSubgroupFirstInvocationKHR)) {
      add(Count::subgroup_ops, uint64_t{1});
    } else {
      return false;
    }
    return true;
  }

  void add_extended(const Instruction& in, const Type& result) {
    if (program_.module.extended_set(in) != "GLSL.std.450") {
      missing = Unavailable::unsupported;
      return;
    }
    const Type& argument = declarations_.type_of(in[5]);
    const Measured<uint64_t> size = components(argument);
    switch (in[4]) {
      case GLSLstd450Fma: return add_flops(result, product(size, uint64_t{2}));
      case GLSLstd450FMix: return add_flops(result, product(size, uint64_t{3}));
      case GLSLstd450Cross: return add_flops(result, uint64_t{9});
      case GLSLstd450Distance:
      case GLSLstd450Normalize: add_flops(result, size); [[fallthrough]];
      case GLSLstd450Length: add_flops(result, dot_flops(size)); return add(Count::math_calls, uint64_t{1});
      default: return add(argument.scalar.is_float() ? Count::math_calls : Count::integer_ops, size);
    }
  }

  /// Before SPIR-V 1.3, a storage buffer has the Uniform class too, and only its block's decoration tells.
  bool is_storage_buffer(uint32_t pointer) const {
    const Instruction* in = &program_.module.definition(pointer);
    for (uint32_t depth = 0; depth < kMaxTypeDepth && !is_variable(*in); ++depth) {
      if (in->op != spv::OpAccessChain && in->op != spv::OpInBoundsAccessChain && in->op != spv::OpCopyObject) break;
      in = &program_.module.definition((*in)[3]);
    }
    return is_variable(*in) && program_.module.decoration(program_.block(*in).id, spv::DecorationBufferBlock);
  }

  void add_traffic(uint32_t pointer, const Type& moved, bool is_write) {
    const Measured<uint64_t> bytes = share(moved, moved.bytes);
    switch (declarations_.type_of(pointer).storage_class) {
      case spv::StorageClassWorkgroup:
        return add(is_write ? Count::shared_bytes_written : Count::shared_bytes_read, bytes);
      case spv::StorageClassUniform:
        if (!is_write && !is_storage_buffer(pointer)) return add(Count::uniform_bytes_read, bytes);
        [[fallthrough]];
      case spv::StorageClassStorageBuffer:
      case spv::StorageClassPhysicalStorageBuffer:
      case spv::StorageClassImage: return add(is_write ? Count::bytes_written : Count::bytes_read, bytes);
      default: return;
    }
  }

  void add_texel(uint32_t image, Count bytes) {
    const Instruction& type = program_.module.definition(declarations_.type_of(image).id);
    const uint32_t format = type.op == spv::OpTypeImage && type[8] < kTexelBytes.size() ? type[8] : 0;
    format != 0 ? add(bytes, uint64_t{kTexelBytes[format]}) : add(Count::unsized_texels, uint64_t{1});
  }

  bool add_access(const Instruction& in) {
    switch (in.op) {
      case spv::OpAtomicLoad: add(Count::atomics, uint64_t{1}); [[fallthrough]];
      case spv::OpLoad:
      case spv::OpCooperativeMatrixLoadNV:
      case newer::OpCooperativeMatrixLoad: add_traffic(in[3], declarations_.type(in.type), false); return true;
      case spv::OpAtomicStore:
        add(Count::atomics, uint64_t{1});
        add_traffic(in[1], declarations_.type_of(in[4]), true);
        return true;
      case spv::OpStore:
      case spv::OpCooperativeMatrixStoreNV:
      case newer::OpCooperativeMatrixStore: add_traffic(in[1], declarations_.type_of(in[2]), true); return true;
      case spv::OpCopyMemory: {
        const Type& moved = declarations_.type(declarations_.type_of(in[1]).element);
        add_traffic(in[2], moved, false);
        add_traffic(in[1], moved, true);
        return true;
      }
      case spv::OpImageWrite: add_texel(in[1], Count::bytes_written); return true;
      case spv::OpControlBarrier: add(Count::barriers, uint64_t{1}); return true;
      default: break;
    }
    if (is_atomic_update(in.op)) {
      add(Count::atomics, uint64_t{1});
      for (const bool is_write : {false, true}) add_traffic(in[3], declarations_.type(in.type), is_write);
    } else if (image_operand(in.op) != 0) {
      add_texel(in[3], Count::bytes_read);
    } else {
      return false;
    }
    return true;
  }

  const Program& program_;
  const Declarations& declarations_;
  uint32_t subgroup_size_;
};

}  // namespace

size_t image_operand(uint32_t op) {
  const bool reads = within(op, spv::OpImageSampleImplicitLod, spv::OpImageRead) || op == spv::OpImageSparseRead ||
                     within(op, spv::OpImageSparseSampleImplicitLod, spv::OpImageSparseDrefGather);
  return reads ? 3 : op == spv::OpImageWrite ? 1 : 0;
}

bool is_atomic_update(uint32_t op) {
  return within(op, spv::OpAtomicExchange, spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

Measured<Counts> cost_of(const Program& program, std::span<const Instruction> code, uint32_t subgroup_size) {
  Tally tally(program, subgroup_size);
  for (const Instruction& in : code) tally.add(in);
  if (tally.missing != Unavailable::none) return tally.missing;
  return tally.counts;
}

}  // namespace wr::shader
