// Finding the last read of each local variable. Emptying it there spares a later write in place from storing a large
// temporary that nothing will read again.
#include "dsl/text/syntax.hpp"

namespace weft::text {
namespace {

/// It visits a function's nodes in the order in which they are evaluated.
class Liveness {
 public:
  explicit Liveness(const Node& function) : uses_(function.frame_size) {
    for (const Capture& capture : function.captures) uses_[capture.inner].is_shared = true;
    for (std::size_t parameter = 0; parameter + 1 < function.children.size(); ++parameter)
      uses_[parameter].is_seen = true;
    visit(*function.children.back(), {});
    // Inside a loop, a read is the last only of a variable that each lap assigns afresh.
    for (const Use& use : uses_) {
      if (use.last_read && !use.is_shared && (use.last_loop == nullptr || use.last_loop == use.fresh_in)) {
        use.last_read->is_last_read = true;
      }
    }
  }

 private:
  struct Context {
    /// The innermost part of the tree that may run many times.
    const Node* loop = nullptr;
    /// Whether a lap may get further without running this.
    bool is_conditional = false;
  };
  struct Use {
    bool is_shared = false;
    bool is_seen = false;
    const Node* fresh_in = nullptr;
    /// Null if it is assigned after it is last read.
    Node* last_read = nullptr;
    const Node* last_loop = nullptr;
  };
  enum class Access : std::uint8_t { read, assign, change };

  void note(Node& name, Access access, Context context) {
    if (!name.slot) return;
    Use& use = uses_[*name.slot];
    if (!std::exchange(use.is_seen, true) && access == Access::assign && !context.is_conditional) {
      use.fresh_in = context.loop;
    }
    use.last_read = access == Access::read ? &name : nullptr;
    use.last_loop = context.loop;
  }

  void visit_target(Node& target, Access access, Context context) {
    if (target.form == Form::name) return note(target, access, context);
    if (target.form == Form::subscript) return visit(target, context);
    for (Node* item : target.children) visit_target(*item, access, context);
  }

  void visit(Node& node, Context context) {
    check_stack();
    for (const Capture& capture : node.captures) uses_[capture.outer].is_shared = true;
    if (node.form == Form::name) return note(node, Access::read, context);
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      Node& child = *node.children[i];
      if (node.form == Form::function && i + 1 == node.children.size()) break;
      if (node.form == Form::if_ && i == 1) context.is_conditional = true;
      if ((node.form == Form::while_ && i == 0) || (node.form == Form::for_ && i == 1)) context = {&node};
      // An `else` is no part of a lap.
      if ((node.form == Form::while_ && i == 2) || (node.form == Form::for_ && i == 3)) context = {&child, true};
      if ((node.form == Form::assign && i > 0) || (node.form == Form::for_ && i == 1)) {
        visit_target(child, Access::assign, context);
      } else if ((node.form == Form::update || node.form == Form::del) && i == 0) {
        visit_target(child, Access::change, context);
      } else {
        visit(child, context);
      }
    }
    if (node.form == Form::update && node[0].form == Form::name) note(*node.children[0], Access::change, context);
  }

  std::vector<Use> uses_;
};

}  // namespace

void mark_last_reads(const Node& function) { const Liveness liveness(function); }

}  // namespace weft::text
