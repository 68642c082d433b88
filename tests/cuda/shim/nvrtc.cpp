// The stand-in NVRTC. The real one must accept each kernel, but what comes back is the same source built for the host.
#include <fcntl.h>
#include <nvrtc.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <future>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fault.hpp"
#include "kernel_abi.hpp"
#include "real_nvrtc.hpp"
#include "scratch_file.hpp"

struct _nvrtcProgram {
  std::string source;
  std::string log;
  shim::ImageHeader header;
  std::string object;
};

namespace shim {
namespace {

// The sanitizers' run-time libraries are not linked: the driver defines the hooks that these flags make kernels call.
// Compiling takes most of the suite's time, hence -O0, and GNU ld, which has finished before lld has started.
constexpr std::array host_command{SHIM_GXX,
                                  "-std=c++20",
                                  "-O0",
                                  "-w",
                                  "-Wno-narrowing",
                                  "-pipe",
                                  "-fPIC",
                                  "-fvisibility=hidden",
                                  "-fno-exceptions",
                                  "-fno-strict-aliasing",
                                  "-ffp-contract=off",
                                  "-ftrivial-auto-var-init=pattern",
                                  "-fsanitize=thread,bounds,signed-integer-overflow",
                                  "--param=tsan-instrument-func-entry-exit=0",
                                  "-include" SHIM_SOURCES "/prelude.hpp",  // NOLINT(bugprone-suspicious-missing-comma)
                                  "-shared",
                                  "-nostdlib",
                                  "-fuse-ld=bfd",
                                  "-fno-use-linker-plugin"};

/// Covers everything that shapes an image, besides its source and options.
std::size_t toolchain_hash() {
  static const std::size_t hash = [] {
    int major = 0;
    int minor = 0;
    REAL_NVRTC(nvrtcVersion)(&major, &minor);
    std::string all = fmt::format("{}.{} {}{}", major, minor, read_file(SHIM_SOURCES "/prelude.hpp"),
                                  read_file(SHIM_SOURCES "/kernel_abi.hpp"));
    for (const char* word : host_command) all += word;
    return std::hash<std::string>()(all);
  }();
  return hash;
}

std::string export_line(const std::string& source) {
  const std::size_t at = source.find("__launch_bounds__(");
  require(at != std::string::npos, "a kernel must have launch bounds");
  const std::size_t threads = source.find('(', at) + 1;
  const std::size_t name = source.find(')', threads) + 1;
  const std::size_t cluster = source.find("__cluster_dims__(");
  return fmt::format("\nSHIM_EXPORT({}, {}, {});\n", source.substr(name, source.find('(', name) - name),
                     std::stoi(source.substr(threads)),
                     cluster == std::string::npos ? 1 : std::stoi(source.substr(source.find('(', cluster) + 1)));
}

std::string without_ptx(std::string source) {
  for (std::size_t at = 0; (at = source.find("\n__device__ ")) != std::string::npos;) source.insert(at + 1, "// ");
  return source;
}

/// The shared object, or nothing and a log.
std::pair<std::string, std::string> compile_for_host(const std::string& source) {
  const ScratchFile input("cpp", without_ptx(source) + export_line(source));
  const ScratchFile output("out");
  const ScratchFile log("log");
  std::vector<const char*> command(host_command.begin(), host_command.end());
  command.insert(command.end(), {input.path(), SHIM_DRIVER, "-o", output.path(), nullptr});

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.path(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, SHIM_GXX, &actions, nullptr, const_cast<char**>(command.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  require(error == 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child, "the host compiler cannot be run");
  return {status == 0 ? read_file(output.path()) : "", read_file(log.path())};
}

nvrtcResult compile(_nvrtcProgram& program, std::span<const char* const> options) {
  std::string key = fmt::format("{} {}", toolchain_hash(), program.source);
  for (const std::string_view option : options) {
    key += option;
    if (!option.starts_with("--gpu-architecture=")) continue;
    program.header.architecture = std::stoi(std::string(option.substr(option.find('_') + 1)));
    program.header.is_ptx = option.find("compute_") != std::string_view::npos;
  }
  require(std::ranges::count(options, std::string_view("--fmad=false")) == 1,
          "without --fmad=false a GPU would contract operations, which the host does not");

  const std::string cached = fmt::format("{}/{:016x}.so", SHIM_CACHE, std::hash<std::string>()(key));
  program.object = read_file(cached);
  if (program.object.empty()) {
    auto for_host = std::async(std::launch::async, compile_for_host, std::cref(program.source));
    const Compilation for_gpu = compile_for_gpu(program.source, options);
    program.log = for_gpu.log;
    if (for_gpu.result != NVRTC_SUCCESS) return for_gpu.result;
    const auto [object, log] = for_host.get();
    if (object.empty()) fault("NVRTC accepts this kernel, but the host compiler does not:\n{}{}", program.source, log);
    std::filesystem::rename(ScratchFile("out", object).path(), cached);
    program.object = object;
  }
  program.header.object_bytes = program.object.size();
  return NVRTC_SUCCESS;
}

/// As with the real one, a virtual architecture gives no cubin. Unlike it, a real one gives no PTX.
nvrtcResult image_size(const _nvrtcProgram& program, bool ptx, std::size_t* size) {
  require(!program.object.empty() && ptx == (program.header.is_ptx != 0), "NVRTC was asked for what it did not make");
  *size = sizeof program.header + program.object.size();
  return NVRTC_SUCCESS;
}

nvrtcResult copy_image(const _nvrtcProgram& program, char* image) {
  std::memcpy(image, &program.header, sizeof program.header);
  std::ranges::copy(program.object, image + sizeof program.header);
  return NVRTC_SUCCESS;
}

}  // namespace
}  // namespace shim

nvrtcResult nvrtcVersion(int* major, int* minor) { return REAL_NVRTC(nvrtcVersion)(major, minor); }
const char* nvrtcGetErrorString(nvrtcResult result) { return REAL_NVRTC(nvrtcGetErrorString)(result); }
nvrtcResult nvrtcGetNumSupportedArchs(int* numArchs) { return REAL_NVRTC(nvrtcGetNumSupportedArchs)(numArchs); }
nvrtcResult nvrtcGetSupportedArchs(int* supportedArchs) { return REAL_NVRTC(nvrtcGetSupportedArchs)(supportedArchs); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* prog, const char* src, const char* /*name*/, int numHeaders,
                               const char* const* /*headers*/, const char* const* /*includeNames*/) {
  shim::require(numHeaders == 0, "kernels take no headers");
  *prog = new _nvrtcProgram;
  (*prog)->source = src;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* prog) {
  delete std::exchange(*prog, nullptr);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char* const* options) {
  return shim::compile(*prog, std::span(options, numOptions));
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t* logSizeRet) {
  *logSizeRet = prog->log.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char* log) {
  std::memcpy(log, prog->log.c_str(), prog->log.size() + 1);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t* cubinSizeRet) {
  return shim::image_size(*prog, false, cubinSizeRet);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t* ptxSizeRet) { return shim::image_size(*prog, true, ptxSizeRet); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char* cubin) { return shim::copy_image(*prog, cubin); }
nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char* ptx) { return shim::copy_image(*prog, ptx); }
