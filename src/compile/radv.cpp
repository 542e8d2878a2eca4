#include "compile/radv.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <sstream>

#include "trace/driver_statistics.hpp"
#include "trace/error.hpp"

#define WR_RADV(name) reinterpret_cast<PFN_##name>(command(#name))

namespace wr::compile {
namespace {

constexpr uint32_t kMostSets = 32;
constexpr uint32_t kMostPushBytes = 256;

void expect(VkResult result, const char* what) {
  if (result < VK_SUCCESS) throw Error(fmt::format("RADV could not {} (VkResult {})", what, static_cast<int>(result)));
}

/// After an error RADV would crash, and after a warning of this kind give figures for code that the GPU can't run.
VkBool32 stop_at_complaint(VkDebugReportFlagsEXT flags, VkDebugReportObjectTypeEXT, uint64_t, size_t, int32_t,
                           const char*, const char* message, void*) {
  if ((flags & VK_DEBUG_REPORT_ERROR_BIT_EXT) == 0 && std::strstr(message, "Unsupported SPIR-V capability") == nullptr)
    return VK_FALSE;
  std::istringstream lines(message);
  std::string cause;
  for (std::string line; std::getline(lines, line);) {
    line.erase(0, line.find_first_not_of(' '));
    const bool is_frame = line.starts_with("SPIR-V offset") || line.starts_with("In file") ||
                          line.ends_with("into the SPIR-V binary") || line.starts_with("in SPIR-V source");
    if (cause.empty() && !is_frame) cause = line;
  }
  throw Error(fmt::format("RADV says \"{}\"", cause.empty() ? message : cause));
}

/// Nothing is destroyed, since the process ends.
class NullDevice {
 public:
  NullDevice(void* find_command, const std::string& gpu)
      : find_(reinterpret_cast<PFN_vkGetInstanceProcAddr>(find_command)) {
    setenv("RADV_FORCE_FAMILY", gpu.c_str(), 1);
    setenv("RADV_PERFTEST", "gpl", 1);  // Pipeline libraries let a graphics stage be compiled alone.
    setenv("RADV_DEBUG", "nocache", 1);
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
    unsetenv("ACO_DEBUG");
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const char* const extension = VK_EXT_DEBUG_REPORT_EXTENSION_NAME;
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledExtensionCount = 1,
                                    .ppEnabledExtensionNames = &extension};
    expect(WR_RADV(vkCreateInstance)(&info, nullptr, &instance_), "start");
    uint32_t count = 1;
    expect(WR_RADV(vkEnumeratePhysicalDevices)(instance_, &count, &physical_), "list its GPUs");
    if (count == 0) throw Error("RADV offers no GPU");
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    WR_RADV(vkGetPhysicalDeviceProperties2)(physical_, &properties);
    // A release that ignores the variable offers the machine's own GPU.
    if (strcasestr(properties.properties.deviceName, gpu.c_str()) == nullptr) throw Error("RADV offers another GPU");
    push_bytes_ = std::min(properties.properties.limits.maxPushConstantsSize, kMostPushBytes);
  }

  trace::TargetCode compile(const trace::TargetRequest& request) {
    const bool is_compute = request.stage.stage == VK_SHADER_STAGE_COMPUTE_BIT;
    if (!is_compute && request.stage.stage != VK_SHADER_STAGE_VERTEX_BIT &&
        request.stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT)
      throw Error("only compute, vertex and fragment shaders can be compiled alone");
    if (device_ == VK_NULL_HANDLE) open();
    if (!is_compute && !has_libraries_) throw Error("this RADV can't compile a graphics stage alone");

    std::vector<VkSpecializationMapEntry> entries;
    std::string values;
    for (const trace::SpecializationValue& value : request.stage.specialization) {
      entries.push_back({value.id, static_cast<uint32_t>(values.size()), value.bytes.size()});
      values += value.bytes;
    }
    const VkSpecializationInfo specialization{static_cast<uint32_t>(entries.size()), entries.data(), values.size(),
                                              values.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
        request.stage.required_subgroup_size};
    const VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                .pNext = required.requiredSubgroupSize != 0 ? &required : nullptr,
                                                .stage = static_cast<VkShaderStageFlagBits>(request.stage.stage),
                                                .module = create_module(request.spirv),
                                                .pName = request.stage.entry_point.c_str(),
                                                .pSpecializationInfo = &specialization};
    const VkPipelineCreateFlags flags =
        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
        (request.wants_assembly ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0);
    VkPipelineLayout layout = create_layout(request.bindings);
    return read(is_compute ? create_compute(stage, layout, flags) : create_library(stage, layout, flags),
                request.wants_assembly);
  }

  void open() {
    const VkDebugReportCallbackCreateInfoEXT listener{VK_STRUCTURE_TYPE_DEBUG_REPORT_CALLBACK_CREATE_INFO_EXT, nullptr,
                                                      VK_DEBUG_REPORT_WARNING_BIT_EXT | VK_DEBUG_REPORT_ERROR_BIT_EXT,
                                                      stop_at_complaint};
    VkDebugReportCallbackEXT callback = VK_NULL_HANDLE;
    expect(WR_RADV(vkCreateDebugReportCallbackEXT)(instance_, &listener, nullptr, &callback), "report errors");

    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    constexpr std::array kExtensions{VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                                     VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                     VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
    VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                            .queueCreateInfoCount = 1,
                            .pQueueCreateInfos = &queue,
                            .enabledExtensionCount = static_cast<uint32_t>(kExtensions.size()),
                            .ppEnabledExtensionNames = kExtensions.data()};
    has_libraries_ = WR_RADV(vkCreateDevice)(physical_, &info, nullptr, &device_) == VK_SUCCESS;
    info.enabledExtensionCount = 1;
    if (!has_libraries_) expect(WR_RADV(vkCreateDevice)(physical_, &info, nullptr, &device_), "make a device");
  }

  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};

 private:
  PFN_vkVoidFunction command(const char* name) const {
    const PFN_vkVoidFunction found = find_(instance_, name);
    if (found == nullptr) throw Error(fmt::format("RADV lacks {}", name));
    return found;
  }

  VkShaderModule create_module(std::string_view spirv) const {
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, spirv.size(),
                                        reinterpret_cast<const uint32_t*>(spirv.data())};
    VkShaderModule module = VK_NULL_HANDLE;
    expect(WR_RADV(vkCreateShaderModule)(device_, &info, nullptr, &module), "take the module");
    return module;
  }

  VkPipelineLayout create_layout(const std::vector<trace::TargetBinding>& bindings) const {
    std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets;
    for (const trace::TargetBinding& each : bindings) {
      if (each.set >= kMostSets) throw Error(fmt::format("it uses set {}, and RADV has {}", each.set, kMostSets));
      sets.resize(std::max<size_t>(sets.size(), each.set + 1));
      sets[each.set].push_back(
          {each.binding, static_cast<VkDescriptorType>(each.type), each.count, VK_SHADER_STAGE_ALL});
    }
    std::vector<VkDescriptorSetLayout> layouts;
    for (const auto& set : sets) {
      const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                                 static_cast<uint32_t>(set.size()), set.data()};
      expect(WR_RADV(vkCreateDescriptorSetLayout)(device_, &info, nullptr, &layouts.emplace_back()), "lay out a set");
    }
    const VkPushConstantRange pushed{VK_SHADER_STAGE_ALL, 0, push_bytes_};
    const VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          nullptr,
                                          0,
                                          static_cast<uint32_t>(layouts.size()),
                                          layouts.data(),
                                          1,
                                          &pushed};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    expect(WR_RADV(vkCreatePipelineLayout)(device_, &info, nullptr, &layout), "lay out the pipeline");
    return layout;
  }

  VkPipeline create_compute(const VkPipelineShaderStageCreateInfo& stage, VkPipelineLayout layout,
                            VkPipelineCreateFlags flags) const {
    const VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, flags, stage,
                                           layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    expect(WR_RADV(vkCreateComputePipelines)(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "compile it");
    return pipeline;
  }

  /// A library knows neither the stage before it nor the one after, so every input and output stays.
  VkPipeline create_library(const VkPipelineShaderStageCreateInfo& stage, VkPipelineLayout layout,
                            VkPipelineCreateFlags flags) const {
    const VkGraphicsPipelineLibraryCreateInfoEXT part{
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
        stage.stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
                                                  : VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    const VkViewport viewport{0, 0, 1, 1, 0, 1};
    const VkRect2D scissor{{0, 0}, {1, 1}};
    const VkPipelineViewportStateCreateInfo viewports{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
    const VkPipelineRasterizationStateCreateInfo rasterization{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    const VkPipelineDepthStencilStateCreateInfo depth{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                            .pNext = &part,
                                            .flags = flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                            .stageCount = 1,
                                            .pStages = &stage,
                                            .pViewportState = &viewports,
                                            .pRasterizationState = &rasterization,
                                            .pDepthStencilState = &depth,
                                            .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    expect(WR_RADV(vkCreateGraphicsPipelines)(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "compile it");
    return pipeline;
  }

  trace::TargetCode read(VkPipeline handle, bool wants_assembly) const {
    trace::Pipeline pipeline;
    trace::read_driver_statistics(device_, handle, WR_RADV(vkGetPipelineExecutablePropertiesKHR),
                                  WR_RADV(vkGetPipelineExecutableStatisticsKHR), pipeline);
    if (pipeline.driver_statistics.empty()) throw Error("RADV gave no statistics for it");
    const VkPipelineInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr, handle};
    VkPipelineExecutablePropertiesKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
    uint32_t count = 1;
    expect(WR_RADV(vkGetPipelineExecutablePropertiesKHR)(device_, &info, &count, &executable), "describe it");
    return {std::move(pipeline.driver_statistics), executable.subgroupSize, wants_assembly ? assembly_of(handle) : ""};
  }

  /// Empty if there is none.
  std::string assembly_of(VkPipeline handle) const {
    const auto get = WR_RADV(vkGetPipelineExecutableInternalRepresentationsKHR);
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, handle, 0};
    uint32_t count = 0;
    expect(get(device_, &executable, &count, nullptr), "list its code");
    std::vector<VkPipelineExecutableInternalRepresentationKHR> forms(
        count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR});
    expect(get(device_, &executable, &count, forms.data()), "list its code");
    std::string text;
    for (auto& form : forms) {
      if (std::string_view(form.name) != "Assembly") continue;
      text.resize(form.dataSize);
      form.pData = text.data();
    }
    expect(get(device_, &executable, &count, forms.data()), "give its assembly");
    return text.substr(0, text.find('\0'));
  }

  PFN_vkGetInstanceProcAddr find_;
  VkInstance instance_ = VK_NULL_HANDLE;
  VkPhysicalDevice physical_ = VK_NULL_HANDLE;
  VkDevice device_ = VK_NULL_HANDLE;
  uint32_t push_bytes_ = 0;
  bool has_libraries_ = false;
};

/// One for the process, like the variable that names its GPU.
std::optional<NullDevice>& kept_device() {
  static std::optional<NullDevice> device;
  return device;
}

/// RADV warns on standard error that such a device is not conformant.
class SilencedErrors {
 public:
  SilencedErrors() {
    const int sink = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(sink, STDERR_FILENO);
    close(sink);
  }
  SilencedErrors(const SilencedErrors&) = delete;
  SilencedErrors& operator=(const SilencedErrors&) = delete;
  ~SilencedErrors() {
    dup2(saved_, STDERR_FILENO);
    close(saved_);
  }

 private:
  int saved_ = dup(STDERR_FILENO);
};

}  // namespace

std::vector<std::string> radv_names_for(std::string gpu) {
  constexpr std::array<std::array<std::string_view, 2>, 7> kSameChip{{{"gfx803", "polaris10"},
                                                                      {"gfx900", "vega10"},
                                                                      {"gfx906", "vega20"},
                                                                      {"gfx1010", "navi10"},
                                                                      {"gfx1030", "navi21"},
                                                                      {"gfx1100", "navi31"},
                                                                      {"gfx1102", "navi33"}}};
  std::ranges::transform(gpu, gpu.begin(), [](unsigned char letter) { return std::tolower(letter); });
  std::vector<std::string> names{gpu};
  for (const auto& [number, chip] : kSameChip) {
    if (gpu == number || gpu == chip) names.emplace_back(gpu == number ? chip : number);
  }
  return names;
}

Radv::Radv() {
  const char* const chosen = std::getenv("WAYRENDER_RADV");
  void* const library = dlopen(chosen != nullptr ? chosen : "libvulkan_radeon.so", RTLD_LAZY | RTLD_LOCAL);
  if (library != nullptr) find_command_ = dlsym(library, "vk_icdGetInstanceProcAddr");
  if (find_command_ == nullptr) {
    throw Error(fmt::format("--target needs Mesa's driver for AMD: install mesa-vulkan-drivers ({})", dlerror()));
  }
}

trace::TargetGpu Radv::describe(const std::string& gpu) const {
  const NullDevice device(find_command_, gpu);
  return {gpu, device.driver.driverName, device.driver.driverInfo};
}

void Radv::keep_device(const std::string& gpu) const {
  if (kept_device()) return;
  const SilencedErrors silenced;
  kept_device().emplace(find_command_, gpu).open();
}

trace::TargetCode Radv::compile(const std::string& gpu, const trace::TargetRequest& request) const {
  return kept_device() ? kept_device()->compile(request) : NullDevice(find_command_, gpu).compile(request);
}

}  // namespace wr::compile
