// The helpers that the CUDA tests share.
#include "support.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <thread>

namespace test {
namespace {

/// In a new process, the line of the call whose body it is to run.
const char* const chosen_line = std::getenv("WEFT_TEST_LINE");

}  // namespace

void* driver_symbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  void* symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr) throw std::runtime_error(fmt::format("the driver has no {}", name));
  return symbol;
}

void succeed(CUresult result) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(fmt::format("CUDA error {}", static_cast<int>(result)));
}

CurrentContext::CurrentContext(int gpu) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  succeed(DRIVER(cuInit)(0));
  succeed(DRIVER(cuDeviceGet)(&device, gpu));
  succeed(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
  succeed(DRIVER(cuCtxPushCurrent)(context));
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  DRIVER(cuCtxPopCurrent)(&popped);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  succeed(DRIVER(cuCtxGetCurrent)(&context));
  return context;
}

OwnStream::OwnStream() {
  const CurrentContext context;
  succeed(DRIVER(cuStreamCreate)(&handle_, CU_STREAM_NON_BLOCKING));
}

OwnStream::~OwnStream() {
  const CurrentContext context;
  DRIVER(cuStreamDestroy)(handle_);
}

bool OwnStream::is_idle() const {
  const CurrentContext context;
  return DRIVER(cuStreamQuery)(handle_) == CUDA_SUCCESS;
}

OwnGraph::OwnGraph(const OwnStream& stream, const std::function<void()>& body) {
  const CurrentContext context;
  succeed(DRIVER(cuStreamBeginCapture)(stream.handle(), CU_STREAM_CAPTURE_MODE_GLOBAL));
  const std::string error = error_of(body);
  CUgraph graph = nullptr;
  succeed(DRIVER(cuStreamEndCapture)(stream.handle(), &graph));
  succeed(DRIVER(cuGraphInstantiateWithFlags)(&instance_, graph, 0));
  succeed(DRIVER(cuGraphDestroy)(graph));
  CHECK(error == "no error");
}

OwnGraph::~OwnGraph() {
  const CurrentContext context;
  DRIVER(cuGraphExecDestroy)(instance_);
}

void OwnGraph::launch(const OwnStream& stream) const {
  const CurrentContext context;
  succeed(DRIVER(cuGraphLaunch)(instance_, stream.handle()));
}

bool comes_true(const std::function<bool()>& condition) {
  for (int turn = 0; turn < 1000 && !condition(); ++turn) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return condition();
}

bool is_new_process() { return chosen_line != nullptr; }

std::string in_new_process(const std::function<void()>& body, std::string_view environment, std::source_location call) {
  if (is_new_process()) {
    if (chosen_line != std::to_string(call.line())) return {};
    // Some bodies are meant to crash, and should do so plainly.
    for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, SIG_DFL);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    body();
    std::exit(0);
  }

  std::string filter = doctest::getContextOptions()->currentTest->m_name;
  std::ranges::replace_if(filter, [](char c) { return c == ',' || c == '\''; }, '?');
  const std::string command =
      fmt::format("exec env WEFT_TEST_LINE={} {} '{}' --out=/dev/null '--test-case={}' 2>&1", call.line(), environment,
                  std::filesystem::read_symlink("/proc/self/exe").string(), filter);
  std::FILE* pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return WIFEXITED(status) ? fmt::format("{}exit {}", output, WEXITSTATUS(status))
                           : fmt::format("{}signal {}", output, WTERMSIG(status));
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

shim::Compilation compile_for_hopper(const std::string& source) {
  // NVRTC's cache would skip the assembler, and with it the report.
  constexpr std::array options{"--gpu-architecture=sm_90", "--fmad=false", "--ptxas-options=-v",
#if CUDA_VERSION >= 12040
                               "--minimal",
#endif
#if CUDA_VERSION >= 12090
                               "--no-cache"
#endif
  };
  shim::Compilation compilation = shim::compile_for_gpu(source, options);
  REQUIRE_MESSAGE(compilation.result == NVRTC_SUCCESS, compilation.log);
  return compilation;
}

int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace test
