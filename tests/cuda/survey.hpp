// What an H100 would run for some formulas, read from their plan and from the real compiler's output.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <weft/weft.hpp>

namespace test {

/// Apart from the totals, these are of the first kernel, which does nearly all the work.
struct Survey {
  explicit Survey(const std::vector<weft::Expr>& formulas);

  std::string plan;

  // Totals.
  int kernels = 0;
  double bytes_moved = 0;
  int spilled_bytes = 0;
  double compile_ms = 0;
  bool has_wide_indices = false;

  /// Whether it loads a row anew for a later sweep, which `bytes_moved` leaves out.
  bool reads_again = false;
  /// The bytes of its widest load and of its widest store.
  int load_width = 0;
  int store_width = 0;
  int registers = 0;
  int shared_bytes = 0;
  int block_threads = 0;
  double blocks = 1;
  /// Only where it has no loop: its whole length, rare branches included, times its threads.
  std::optional<double> instructions;

  /// On one multiprocessor, of at most 2,048.
  int resident_threads() const;
};

}  // namespace test
