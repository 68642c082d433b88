// A plan: everything needed to evaluate one graph again, for new addresses and scalars.
#pragma once

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "ir/fork.hpp"
#include "jit/choices.hpp"

namespace weft::compiler {

class Plan {
 public:
  /// The compiler from end to end: partitions the graph, lowers each kernel, and finds or compiles its code.
  Plan(const ir::Graph& graph, backends::Backend& backend, const Forced* forced = nullptr,
       Folding folding = Folding::on);

  /// `slots` holds an address or a value for each slot of the graph. Many threads may run one plan at once.
  void run(std::span<const ir::Bits> slots, Stream stream) const;
  /// The most that its temporary buffers hold at one time.
  double peak_bytes() const;
  /// Its launches and library calls.
  std::int64_t steps() const { return std::ssize(steps_); }

 private:
  struct Launch {
    std::shared_ptr<const backends::Executable> executable;
    backends::Grid grid;
    std::optional<int> fault_parameter;
  };
  struct LibraryCall {
    std::unique_ptr<backends::Call> call;
    bool has_epilogue = false;
  };
  struct Step {
    std::variant<Launch, LibraryCall> work;
    std::vector<Argument> arguments;
    /// Indices into `temporary_bytes_`, of the buffers that this step is the first and the last to touch.
    std::vector<std::size_t> allocates{};
    std::vector<std::size_t> releases{};
  };

  /// Whether the library has an algorithm for each call.
  bool add_steps(const Partition& parts);
  bool add_call(const CallStep& call);
  const Plan& unfolded() const;
  void run(const Step& step, std::span<const ir::Bits> slots, Stream stream) const;
  void number_temporaries(const CutGraph& graph);

  backends::Backend& backend_;
  std::vector<Step> steps_;
  std::vector<std::size_t> temporary_bytes_;

  // If one of these is 0, a plan without folding runs instead. It is made when first needed, from `graph_`.
  std::vector<HostNumber> nonzero_;
  ir::Graph graph_;
  mutable Lazy<std::unique_ptr<const Plan>> unfolded_;
};

}  // namespace weft::compiler
