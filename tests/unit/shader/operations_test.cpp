#include <random>

#include "catch.hpp"
#include "shader/bounds.hpp"
#include "shader/modules.hpp"
#include "shader/operations.hpp"
#include "shader/spirv.hpp"

using namespace wr;
using namespace wr::shader;
using namespace wr::test;

namespace {

/// One module serves many cases, which constant 0 chooses between.
const std::string& cases() {
  static const std::string spirv = compile(R"(
    layout(local_size_x = 64) in;
    layout(constant_id = 0) const int which = 0;
    layout(binding = 0) buffer B { uint count; float x; vec4 v; mat4 m; double d; };
    layout(binding = 1) uniform U { vec4 scale; };
    layout(binding = 2, rgba16f) uniform image2D image;
    layout(binding = 3) uniform sampler2D colors;
    layout(push_constant) uniform P { uint n; };
    shared float tile[64];
    void add(inout float sum, uint times) { for (uint i = 0; i < times; ++i) sum += 1; }
    uint twice(uint a) { return 2 * a; }
    void main() {
      const uint lane = gl_LocalInvocationID.x;
      float sum = 0;
      switch (which) {
        case 0: add(sum, n); break;
        case 1: add(sum, count); break;
        case 2: add(sum, lane); break;
        case 3: for (uint i = lane; i < n; i += 64) sum += 1; break;
        case 4: { const uint base = count * 8; for (uint i = base; i < base + 8; ++i) sum += 1; } break;
        case 5: for (int i = -2; i <= 2; ++i) add(sum, twice(3)); break;
        case 6: for (uint i = 0; i < 100; ++i) { sum += 1; if (x > sum) break; } break;
        case 7: for (uint s = 32; s > 0; s >>= 1) { if (lane < s) tile[lane] += tile[lane + s]; barrier(); } break;
        case 8: v = m * v + fma(v, scale, sqrt(v)) * dot(v, v); d *= d; atomicAdd(count, 1); break;
        case 9: imageStore(image, ivec2(0), imageLoad(image, ivec2(0)) + textureLod(colors, vec2(0), 0)); break;
        case 10: { uint times = 3; if (x > 0) times = 30; add(sum, times); } break;
        case 11: for (float t = 0; t < 1; t += 0.25) x = t; break;
        case 12: for (uint i = 0; i < 8; i += n) x = i; break;
      }
    })");
  return spirv;
}

Measured<Operations> run(int which, std::optional<uint32_t> n = {}) {
  const trace::WorkState state{.push_constants = n ? bytes_of(*n) : ""};
  return count_operations(program_of(cases(), {{0, bytes_of(which)}}), {.state = &state});
}

std::string flops(const Measured<Operations>& operations) {
  if (const auto* reason = std::get_if<Unavailable>(&operations)) return std::string(name_of(*reason));
  const auto& [counts, exact, reads_unsized, writes_unsized] = std::get<Operations>(operations);
  return (exact ? "" : "at most ") + std::to_string(counts[Count::flops]);
}

}  // namespace

TEST_CASE("saxpy is a multiplication, an addition, two reads and a write") {
  const Program program = program_of(compile_fixture("saxpy.comp"));
  const auto count = [&](uint32_t n) {
    const trace::WorkState state{.push_constants = bytes_of(2.F, n)};
    return count_operations(program, {Extent{4, 1, 1}, &state});
  };
  const Counts counts = std::get<Operations>(count(256)).counts;
  CHECK(counts[Count::bytes_read] == 8);
  CHECK(counts[Count::bytes_written] == 4);
  CHECK(flops(count(256)) == "2");
  CHECK(flops(count(255)) == "at most 2");
  CHECK(flops(count(0)) == "0");
  CHECK(flops(count_operations(program, {})) == "at most 2");
}

TEST_CASE("an element of a matrix product takes 2N flops and 2N reads, optimized or not") {
  for (const char* options : {"", "-Os", "-gV", "--target-env vulkan1.3"}) {
    const std::string spirv = compile_fixture("matmul.comp", options);
    for (const uint32_t n : {1U, 32U, 1000U}) {
      const auto [counts, exact, reads_unsized, writes_unsized] =
          std::get<Operations>(count_operations(program_of(spirv, {{0, bytes_of(n)}}), {}));
      CHECK(exact);
      CHECK(counts[Count::flops] == 2 * n);
      CHECK(counts[Count::bytes_read] == 8 * n);
      CHECK(counts[Count::bytes_written] == 4);
      CHECK(counts[Count::integer_ops] == 5 * n + 2);  // Two indices and a step in each round, and the last index.
    }
  }
}

TEST_CASE("loops are counted where constants fix them, and only there") {
  CHECK(flops(run(0, 7)) == "7");
  CHECK(flops(run(0)) == "loop_not_fixed");
  CHECK(flops(run(1)) == "loop_not_fixed");
  CHECK(flops(run(2)) == "loop_not_fixed");
  CHECK(flops(run(3, 640)) == "10");
  CHECK(flops(run(3, 650)) == "at most 11");
  CHECK(flops(run(4)) == "8");
  CHECK(flops(run(5)) == "30");
  CHECK(flops(run(6)) == "loop_not_fixed");
  CHECK(flops(run(7)) == "at most 6");
  CHECK(flops(run(10)) == "loop_not_fixed");
  CHECK(flops(run(11)) == "4");
  CHECK(flops(run(12, 0)) == "loop_not_fixed");
  CHECK(flops(run(0, UINT32_MAX)) == "too_large");
}

TEST_CASE("each kind of operation has its own count") {
  const Counts reduction = std::get<Operations>(run(7)).counts;
  CHECK(reduction[Count::barriers] == 6);
  CHECK(reduction[Count::shared_bytes_read] == 6 * 8);
  CHECK(reduction[Count::shared_bytes_written] == 6 * 4);
  CHECK(reduction[Count::bytes_read] == 0);

  const Counts mixed = std::get<Operations>(run(8)).counts;
  CHECK(mixed[Count::flops] == 28 + 8 + 7 + 4 + 4 + 1);  // Matrix, fma, dot, scaling, sum, and the double.
  CHECK(mixed[Count::float64_flops] == 1);
  CHECK(mixed[Count::math_calls] == 4);
  CHECK(mixed[Count::atomics] == 1);
  CHECK(mixed[Count::uniform_bytes_read] == 16);
  CHECK(mixed[Count::bytes_read] == 64 + 5 * 16 + 2 * 8 + 4);
  CHECK(mixed[Count::bytes_written] == 16 + 8 + 4);

  const Counts texels = std::get<Operations>(run(9)).counts;
  CHECK(texels[Count::bytes_read] == 8);
  CHECK(texels[Count::bytes_written] == 8);
  CHECK(texels[Count::unsized_texels] == 1);
}

TEST_CASE("a subgroup shares the cost of a cooperative matrix product") {
  const Program program =
      program_of(kernel("OpExecutionMode %main LocalSize 32 1 1",
                        R"(%4 = OpTypeFloat 64 %1 = OpConstant %u32 3 %2 = OpConstant %u32 16 %3 = OpConstant %u32 8
         !0x00071168 !5 !4 !1 !2 !3 !1  !0x00071168 !6 !4 !1 !3 !2 !1  !0x00071168 !7 !4 !1 !2 !2 !1
         %8 = OpUndef %5 %9 = OpUndef %6 %10 = OpUndef %7)",
                        "!0x0006116b !7 !11 !8 !9 !10 %12 = OpFAdd %7 %11 %11"));
  CHECK(flops(count_operations(program, {.subgroup_size = 32})) == std::to_string((2 * 16 * 16 * 8 + 16 * 16) / 32));
  CHECK(flops(count_operations(program, {})) == "not_set");
}

TEST_CASE("bounds hold every result of the values inside them") {
  std::mt19937 random(7);
  const ScalarType byte{Kind::unsigned_integer, 8};
  const auto range = [&](uint64_t symbol) {
    const uint64_t low = random() % 256 >> random() % 8;
    return Bounds::between(low, std::min<uint64_t>(255, low + (random() % 256 >> random() % 10)), symbol);
  };
  const auto inside = [&](const Bounds& bounds) { return bounds.low + random() % (bounds.high - bounds.low + 1); };
  size_t checked = 0;
  size_t escaped = 0;
  for (int round = 0; round < 200'000; ++round) {
    const uint32_t op = spv::OpSNegate + random() % (spv::OpBitwiseAnd + 1 - spv::OpSNegate);
    if (within(op, spv::OpLogicalEqual, spv::OpLogicalNot)) continue;
    const Bounds a = range(2);
    const Bounds b = range(4);
    const Measured<uint64_t> value = fold(op, byte, {byte, inside(a)}, {byte, inside(b)});
    if (!std::holds_alternative<uint64_t>(value)) continue;
    const Bounds result = apply(op, byte, byte, a, b);
    checked += result.high <= 255 ? 1 : 0;
    escaped += std::get<uint64_t>(value) < result.low || std::get<uint64_t>(value) > result.high ? 1 : 0;
  }
  CHECK(checked > 20'000);
  CHECK(escaped == 0);
}
