// Translates one entry point of the WGSL on standard input. It prints the SPIR-V, or else wgpu's message and exits with
// 1. It is a program of its own, since it takes the place of the Vulkan loader, and since wgpu aborts on a panic.
// usage: wr-wgsl FILE_NAME [compute|vertex|fragment ENTRY_POINT [OVERRIDE VALUE]...]

#include <sys/resource.h>
#include <unistd.h>
#include <wgpu.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "compile/wgsl/null_device.hpp"

namespace {

constexpr rlim_t kMaxSeconds = 60;

std::string last_error;

WGPUStringView view_of(std::string_view text) { return {text.data(), text.size()}; }
std::string string_of(WGPUStringView view) {
  return view.length == WGPU_STRLEN ? std::string(view.data) : std::string(view.data, view.length);
}

[[noreturn]] void finish(const std::string& output, int status) {
  const bool written = std::fwrite(output.data(), 1, output.size(), stdout) == output.size();
  _exit(written && std::fflush(stdout) == 0 ? status : 2);
}

template <class Status, class Object>
void receive(Status, Object object, WGPUStringView message, void* target, void*) {
  if (object == nullptr) finish(string_of(message), 2);
  *static_cast<Object*>(target) = object;
}

/// With every feature that the null device has. wgpu-native answers requests before it returns.
WGPUDevice open_device() {
  // The debug flag keeps names, lines and the source's text.
  const WGPUInstanceExtras extras{.chain = {nullptr, static_cast<WGPUSType>(WGPUSType_InstanceExtras)},
                                  .backends = WGPUInstanceBackend_Vulkan,
                                  .flags = WGPUInstanceFlag_Debug};
  const WGPUInstanceDescriptor instance{&extras.chain};
  WGPUAdapter adapter = nullptr;
  wgpuInstanceRequestAdapter(wgpuCreateInstance(&instance), nullptr, {.callback = receive, .userdata1 = &adapter});

  WGPUSupportedFeatures features{};
  wgpuAdapterGetFeatures(adapter, &features);
  WGPUNativeLimits native{.chain = {nullptr, static_cast<WGPUSType>(WGPUSType_NativeLimits)}};
  WGPULimits limits{&native.chain};
  wgpuAdapterGetLimits(adapter, &limits);
  const auto note_error = [](const WGPUDevice*, WGPUErrorType, WGPUStringView message, void*, void*) {
    if (last_error.empty()) last_error = string_of(message);
  };
  const WGPUDeviceDescriptor descriptor{.requiredFeatureCount = features.featureCount,
                                        .requiredFeatures = features.features,
                                        .requiredLimits = &limits,
                                        .uncapturedErrorCallbackInfo = {.callback = note_error}};
  WGPUDevice device = nullptr;
  wgpuAdapterRequestDevice(adapter, &descriptor, {.callback = receive, .userdata1 = &device});
  return device;
}

WGPUShaderModule create_module(WGPUDevice device, std::string_view name, std::string_view text) {
  const WGPUShaderSourceWGSL source{{nullptr, WGPUSType_ShaderSourceWGSL}, view_of(text)};
  const WGPUShaderModuleDescriptor descriptor{&source.chain, view_of(name)};
  WGPUShaderModule module = wgpuDeviceCreateShaderModule(device, &descriptor);
  if (!last_error.empty()) finish(last_error, 1);
  return module;
}

/// What a vertex or fragment shader reads from the stage before it.
struct Input {
  uint32_t location = 0;
  std::string type;           ///< As in WGSL.
  std::string interpolation;  ///< The arguments of @interpolate.
};

/// wgpu has no reflection, but it describes the first input that a pipeline lacks, as in
/// "Location[1] Float32x2 interpolated as Some(Perspective) with sampling Some(Center) is not provided".
bool take_missing_input(std::vector<Input>& inputs) {
  const size_t at = last_error.find("Location[");
  Input input;
  std::string kind(8, '\0');
  unsigned bits = 0;
  unsigned components = 1;
  if (at == std::string::npos || last_error.find("is not provided", at) == std::string::npos ||
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the numbers are naga's own, and small.
      std::sscanf(&last_error[at], "Location[%u] %7[A-Za-z]%ux%u", &input.location, kind.data(), &bits, &components) <
          3)
    return false;
  input.type = (kind[0] == 'F' ? "f" : kind[0] == 'U' ? "u" : "i") + std::to_string(bits);
  if (components > 1) input.type = "vec" + std::to_string(components) + "<" + input.type + ">";
  for (size_t some = at; (some = last_error.find("Some(", some)) != std::string::npos;) {
    if (!input.interpolation.empty()) input.interpolation += ',';
    for (some += 5; some < last_error.size() && last_error[some] != ')'; ++some)
      input.interpolation += static_cast<char>(std::tolower(last_error[some]));
  }
  for (const Input& earlier : inputs) {
    if (earlier.location == input.location) return false;
  }
  inputs.push_back(input);
  last_error.clear();
  return true;
}

std::string vertex_shader_for(const std::vector<Input>& inputs) {
  std::string text = "enable f16; struct Outputs { @builtin(position) position: vec4f";
  for (const Input& input : inputs) {
    const std::string location = std::to_string(input.location);
    text += ", @location(" + location + ") ";
    if (!input.interpolation.empty()) text += "@interpolate(" + input.interpolation + ") ";
    text += "output" + location + ": " + input.type;
  }
  return text + " } @vertex fn main() -> Outputs { return Outputs(); }";
}

void create_render_pipeline(WGPUDevice device, const WGPUProgrammableStageDescriptor& stage, bool is_vertex,
                            const std::vector<Input>& inputs) {
  std::vector<WGPUVertexAttribute> attributes;
  for (const Input& input : inputs) {
    const WGPUVertexFormat format = input.type.find('f') != std::string::npos   ? WGPUVertexFormat_Float32x4
                                    : input.type.find('u') != std::string::npos ? WGPUVertexFormat_Uint32x4
                                                                                : WGPUVertexFormat_Sint32x4;
    attributes.push_back({format, 0, input.location});
  }
  const WGPUVertexBufferLayout buffer{WGPUVertexStepMode_Vertex, 16, attributes.size(), attributes.data()};
  const WGPUFragmentState fragment{nullptr, stage.module, stage.entryPoint, stage.constantCount, stage.constants};
  const WGPUDepthStencilState depth{.format = WGPUTextureFormat_Depth32Float,
                                    .depthWriteEnabled = WGPUOptionalBool_True,
                                    .depthCompare = WGPUCompareFunction_Always};
  WGPURenderPipelineDescriptor descriptor{
      .vertex = {nullptr, stage.module, stage.entryPoint, stage.constantCount, stage.constants, 1, &buffer},
      .primitive = {.topology = WGPUPrimitiveTopology_TriangleList},
      .depthStencil = &depth,
      .multisample = {.count = 1, .mask = ~0U}};
  if (!is_vertex) {
    descriptor.vertex = {nullptr, create_module(device, "", vertex_shader_for(inputs)), view_of("main")};
    descriptor.fragment = &fragment;
  }
  wgpuDeviceCreateRenderPipeline(device, &descriptor);
}

}  // namespace

int main(int argc, char** argv) {
  const std::span<char*> arguments(argv, argc);
  if (arguments.size() < 2 || arguments.size() % 2 != 0) finish("wr-wgsl is a part of wr-lint and wr-replay.\n", 2);
  const rlimit no_core{0, 0};
  const rlimit seconds{kMaxSeconds, kMaxSeconds};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_CPU, &seconds);

  WGPUDevice device = open_device();
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  WGPUShaderModule module = create_module(device, arguments[1], text);
  if (arguments.size() == 2) finish("", 0);

  std::vector<WGPUConstantEntry> constants;
  for (size_t at = 4; at < arguments.size(); at += 2)
    constants.push_back({nullptr, view_of(arguments[at]), std::strtod(arguments[at + 1], nullptr)});
  const WGPUProgrammableStageDescriptor stage{nullptr, module, view_of(arguments[3]), constants.size(),
                                              constants.data()};
  wr::wgsl::created_modules().clear();
  if (const std::string_view kind = arguments[2]; kind == "compute") {
    const WGPUComputePipelineDescriptor descriptor{.compute = stage};
    wgpuDeviceCreateComputePipeline(device, &descriptor);
  } else {
    std::vector<Input> inputs;
    do create_render_pipeline(device, stage, kind == "vertex", inputs);
    while (take_missing_input(inputs));
  }
  if (!last_error.empty()) finish(last_error, 1);
  if (wr::wgsl::created_modules().empty()) finish("wgpu made no module", 2);
  finish(wr::wgsl::created_modules().back(), 0);
}
