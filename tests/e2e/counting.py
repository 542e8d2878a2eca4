"""Shaders whose counts are known by construction, for the scenarios own-kernel and own-draws."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import run

GROUP = 64
HEAD = f"""#version 460
layout(local_size_x = {GROUP}) in;
layout(binding = 0) readonly buffer In {{ uint data[]; }};
layout(binding = 1) buffer Out {{ uint result[]; }};
layout(push_constant) uniform Push {{ uint a; uint b; }};
#define id gl_GlobalInvocationID.x
"""


def compiled(path: Path, source: str, *options: str, environment: str = "vulkan1.2") -> Path:
    """The path's suffix names the stage. With -O among the options, spirv-opt follows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(source.encode())
    module = path.with_name(path.name + ".spv")
    run("glslangValidator", "--target-env", environment, *(one for one in options if one != "-O"), "-o", module, path)
    if "-O" in options:
        run("spirv-opt", "-O", module, "-o", module)
    return module


def line_of(source: str, text: str) -> int:
    (number,) = (number for number, line in enumerate(source.splitlines(), 1) if text in line)
    return number


LOOP = HEAD + """void main() {
  float sum = float(id);
  for (uint i = 0; i < a; ++i) {
    sum = sum * 0.5 + float(data[(id + i) % 4096]);
  }
  result[id] = floatBitsToUint(sum);
}
"""

# Name: the shader, the scenario's arguments, and what its one dispatch executes.
KERNELS: dict[str, tuple[str, str, dict[str, float]]] = {
    "a loop that depends on data": (HEAD + """void main() {
  float sum = 0;
  for (uint i = data[id] % 8; i > 0; --i) sum = fma(sum, 0.5, float(i));
  result[id] = uint(sum);
}""", "groups=3", {"invocations": 192, "flops": 2 * 24 * 28, "bytes_read": 768, "bytes_written": 768}),
    "divergent branches": (HEAD + """void main() {
  if (id % 4 == 0) result[id] = uint(float(data[id]) * 3.0);
  else if (id % 4 == 1) atomicAdd(result[0], 0);
  else { switch (data[id] % 4) { case 2: result[id] = 1; case 3: result[id + 2048] = 2; } }
}""", "groups=2", {"flops": 32, "atomics": 32, "bytes_read": 4 * 128, "bytes_written": 4 * 160}),
    "calls": (HEAD + """float half_of(float x) { return x * 0.5; }
float twice(float x) { if (x > 31.5) return half_of(x); return half_of(half_of(x)); }
void main() { result[id] = uint(twice(float(id)) + half_of(float(a))); }""",
              "groups=1", {"invocations": 64, "flops": 32 + 64 + 64 + 64}),
    "early returns": (HEAD + """void main() {
  if (id >= a) return;
  for (uint i = 0; i < 10; ++i) { if (i == id) return; result[id] = i; }
  result[id] = data[id];
}""", "groups=2 a=100", {"invocations": 128, "bytes_read": 4 * 90, "bytes_written": 4 * (45 + 90 * 11)}),
    "shared memory and barriers": (HEAD + """shared uint tile[64];
void main() {
  uint own = gl_LocalInvocationIndex;
  tile[own] = data[id];
  for (uint step = 32; step > 0; step /= 2) { barrier(); if (own < step) tile[own] += tile[own + step]; }
  if (own == 0) result[gl_WorkGroupID.x] = tile[0];
}""", "groups=5", {"barriers": 5 * 64 * 6, "shared_bytes_read": 5 * 4 * 127, "shared_bytes_written": 5 * 4 * 127,
                   "bytes_written": 20}),
    "an indirect dispatch": (LOOP, "groups=7 a=300 indirect",
                             {"invocations": 448, "flops": 448 * 600, "bytes_read": 448 * 1200, "active_lanes": 1}),
    "an empty dispatch": (LOOP, "groups=0 a=3 indirect", {"invocations": 0, "instructions": 0, "flops": 0}),
    "many counters": (
        HEAD + "void main() {\n" + "".join(f"if (id >= {n}) result[id] = {n};\n" for n in range(70)) + "}",
        "groups=1", {"bytes_written": 4 * 64 * 65 // 2}),
}

PAST_32_BITS = (HEAD + """void main() {
  float sum = float(id);
  for (uint i = 0; i < a; ++i) sum += 1.0;
  if (sum < 0) result[0] = 1;
}""", "groups=1120 a=60000", {"invocations": 1120 * 64, "flops": 1120 * 64 * 60000})

PUSHED_DEPTH = "layout(push_constant) uniform Push { float z; };\n"
CORNERS = "const vec2 corners[3] = vec2[](vec2(-1, -1), vec2(3, -1), vec2(-1, 3));\n"
MESH = "#version 460\n#extension GL_EXT_mesh_shader : require\n"
GRAPHICS = {
    "vert": "#version 460\n" + PUSHED_DEPTH + CORNERS
            + "void main() { gl_Position = vec4(corners[gl_VertexIndex], z, 1); }",
    "geom": """#version 460
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() { for (int i = 0; i < 3; ++i) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }""",
    "task": MESH + "layout(local_size_x = 4) in;\nvoid main() { EmitMeshTasksEXT(2, 1, 1); }",
    "mesh": MESH + PUSHED_DEPTH + CORNERS + """layout(local_size_x = 3) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() {
  SetMeshOutputsEXT(3, 1 - gl_WorkGroupID.x);
  gl_MeshVerticesEXT[gl_LocalInvocationIndex].gl_Position = vec4(corners[gl_LocalInvocationIndex], z, 1);
  if (gl_WorkGroupID.x + gl_LocalInvocationIndex == 0) gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}"""}


def fragment_shader(before: str) -> str:
    """Each fragment that gets past `before` reads 4 bytes. Its helper invocations make the derivative 1."""
    return f"""#version 460
#extension GL_EXT_demote_to_helper_invocation : enable
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Level {{ uint level; }};
void drop_column(int x) {{ if (int(gl_FragCoord.x) == x) discard; }}
void main() {{
  float slope = dFdx(gl_FragCoord.x);
  {before}
  color = vec4(slope, gl_FragCoord.xy / 16, float(level) / 4);
}}"""


# What the shader does first: how many fragments each of the two draws shades, and how many get to its end.
FRAGMENTS = {"": ((256, 256), (0, 0)),
             "drop_column(3);": ((256, 240), (256, 240)),
             "if (gl_FragCoord.x < 5) demote; slope = dFdx(gl_FragCoord.x);": ((256, 176), (256, 176)),
             "gl_FragDepth = 1 - gl_FragCoord.z;": ((256, 256), (256, 256))}


@dataclass
class RandomKernel:
    """Nested branches, loops and calls, and an interpreter that runs them as a subgroup does."""
    seed: int
    lines: list[str] = field(default_factory=lambda: HEAD.splitlines())
    runs: Counter[int] = field(default_factory=Counter)  # By line, of invocations and of subgroups.
    subgroup_runs: Counter[int] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.functions: list[list[Any]] = []
        # Drivers inline every call, and lavapipe takes minutes over thousands of branches.
        for name, depth in (("f0", 1), ("f1", 1), ("main", 3)):
            self.lines.append(f"void {name}() {{ uint i0 = 0;")
            self.functions.append(list(self.write_block(depth, 0)))
            self.lines.append("}")

    def write_block(self, depth: int, loops: int) -> Iterator[Any]:
        for _ in range(self.random.randint(2, 3)):
            kinds = ["mark", "leave", "call"] + ["if", "for", "do", "switch"] * min(depth, 1)
            kind = self.random.choice(kinds)
            factor, modulus = self.random.randint(1, 5), self.random.randint(2, 5)
            value = f"((data[id] * {factor} / 2 + i{loops}) % {modulus})"
            parts: list[Any] = []
            if kind == "leave":
                parts = [self.random.choice(["return", *["break", "continue"] * 2 * min(loops, 1)])]
                self.lines.append(f"if ({value} == 1) {parts[0]};")
            elif kind == "call" and self.functions:
                parts = [self.random.choice(self.functions)]
                self.lines.append(f"f{[id(one) for one in self.functions].index(id(parts[0]))}();")
            elif kind in ("if", "for", "do"):
                i = f"i{loops + 1}"
                opening, closing = {"if": (f"if ({value} == 0) {{", "} else {"),
                                    "for": (f"for (uint {i} = 0; {i} < {value}; ++{i}) {{", "}"),
                                    "do": (f"{{ uint {i} = 0; do {{", f"}} while (++{i} < {value}); }}")}[kind]
                for text in (opening, closing) if kind == "if" else (opening,):
                    self.lines.append(text)
                    parts.append(list(self.write_block(depth - 1, loops + (kind != "if"))))
                self.lines.append("}" if kind == "if" else closing)
            elif kind == "switch":
                self.lines += [f"switch ({value}) {{", "case 0: atomicAdd(result[id], 1); break;", "default: break; }"]
                parts = [len(self.lines) - 1]
            if parts:
                yield kind, factor, modulus, parts
            self.lines.append("atomicAdd(result[id], 1);")
            yield "mark", 1, 1, [len(self.lines)]

    def run_block(self, block: list[Any], lanes: set[int], i: int, left: dict[str, set[int]]) -> set[int]:
        """Returns the lanes that get to its end. The others go into `left`, by how they left."""
        for kind, factor, modulus, parts in block:
            value = {lane: (lane * factor // 2 + i) % modulus for lane in lanes}
            zeros = {lane for lane in lanes if value[lane] == 0}
            if kind in ("mark", "switch") and zeros:
                self.runs[parts[0]] += len(zeros)
                self.subgroup_runs[parts[0]] += 1
            elif kind == "leave":
                left[parts[0]] |= {lane for lane in lanes if value[lane] == 1}
                lanes = lanes - left[parts[0]]
            elif kind == "call":
                self.run_block(parts[0], lanes, 0, {"return": set()})
            elif kind == "if":
                lanes = self.run_block(parts[0], zeros, i, left) | self.run_block(parts[1], lanes - zeros, i, left)
            elif kind in ("for", "do"):
                inner: dict[str, set[int]] = {"return": left["return"], "break": set()}
                for number in range(modulus):
                    rounds = {lane for lane in lanes if number < max(value[lane], kind == "do")}
                    inner["continue"] = set()
                    self.run_block(parts[0], rounds - inner["break"] - inner["return"], number, inner)
                lanes = lanes - left["return"]
        return lanes

    def run(self, subgroup_size: int) -> None:
        for first in range(0, GROUP, subgroup_size):
            self.run_block(self.functions[-1], set(range(first, first + subgroup_size)), 0, {"return": set()})
