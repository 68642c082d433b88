// A plan: everything needed to evaluate one graph again, for new addresses and scalars.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "jit/arguments.hpp"

namespace weft::compiler {

class Plan {
 public:
  /// The compiler from end to end: partitions the graph, lowers each kernel, and finds or compiles its code.
  Plan(const ir::Graph& graph, backends::Backend& backend);

  /// `slots` holds an address or a value for each slot of the graph. Many threads may run one plan at once.
  void run(std::span<const ir::Bits> slots, Stream stream) const;

 private:
  struct Launch {
    std::shared_ptr<const backends::Executable> executable;
    backends::Grid grid;
    std::optional<int> fault_parameter;
  };
  struct Step {
    std::variant<Launch, std::unique_ptr<backends::Call>> work;
    std::vector<Argument> arguments;
    /// Indices into `temporary_bytes_`, of the buffers that this step is the first and the last to touch.
    std::vector<std::size_t> allocates{};
    std::vector<std::size_t> releases{};
  };

  void run(const Step& step, std::span<const ir::Bits> slots, Stream stream) const;
  void number_temporaries(const CutGraph& graph);

  backends::Backend& backend_;
  std::vector<Step> steps_;
  std::vector<std::size_t> temporary_bytes_;
};

}  // namespace weft::compiler
