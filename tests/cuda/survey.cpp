// Reads plans, PTX, the assembler's report and cubins.
#include "survey.hpp"

#include <elf.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <set>
#include <sstream>

#include "support.hpp"

namespace test {
namespace {

/// The number that ends where `text` has `label`.
double number_before(const std::string& text, std::string_view label, double otherwise = 0) {
  const std::size_t end = text.find(label);
  return end == std::string::npos ? otherwise : std::stod(text.substr(text.find_last_of(' ', end - 1)));
}

double number_after(const std::string& text, std::string_view label, double otherwise = 0) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? otherwise : std::stod(text.substr(at + label.size()));
}

/// Of instructions such as `ld.global.nc.v4.f32`.
int widest(const std::string& ptx, std::string_view kind) {
  int bytes = 0;
  std::istringstream words(ptx);
  for (std::string word; words >> word;) {
    if (word.starts_with(kind))
      bytes = std::max<int>(bytes, number_after(word, ".v", 1) * std::stoi(word.substr(word.rfind('.') + 2)) / 8);
  }
  return bytes;
}

double instructions_in(const std::string& cubin) {
  constexpr int instruction_bytes = 16;
  Elf64_Ehdr header;
  std::memcpy(&header, cubin.data(), sizeof header);
  for (std::size_t each = 0; each < header.e_shnum; ++each) {
    Elf64_Shdr section;
    std::memcpy(&section, &cubin[header.e_shoff + each * sizeof section], sizeof section);
    if ((section.sh_flags & SHF_EXECINSTR) != 0) return static_cast<double>(section.sh_size) / instruction_bytes;
  }
  return 0;
}

std::vector<std::string> kernels_in(const std::string& source) {
  constexpr std::string_view opening = "using i8";
  std::vector<std::string> kernels;
  for (std::size_t at = source.find(opening); at != std::string::npos;) {
    const std::size_t next = source.find(opening, at + 1);
    kernels.push_back(source.substr(at, next - at));
    at = next;
  }
  return kernels;
}

/// Returns whether any of the first kernel's loops is a real one.
bool read_loops(Survey& survey) {
  const std::size_t first = survey.plan.find("for i");
  std::istringstream lines(survey.plan.substr(first, survey.plan.find("\n\n", first) - first));
  std::set<double> swept;
  for (std::string line; std::getline(lines, line);) {
    const double extent = number_after(line, " < ");
    const double tile = number_after(line, "tiles of ", extent);
    survey.blocks *= std::ceil(extent / tile);
    if (occurrences(line, "unrolled") == 0 &&
        tile > number_before(line, " threads", 1) * number_before(line, " lanes", 1))
      survey.reads_again |= !swept.insert(number_after(line, "for i")).second;
  }
  return !swept.empty();
}

}  // namespace

Survey::Survey(const std::vector<weft::Expr>& formulas) : plan(weft::explain(formulas)) {
  for (const auto& [unit, bytes] :
       {std::pair(" B moved", 1.0), {" kB moved", 1e3}, {" MB moved", 1e6}, {" GB moved", 1e9}})
    bytes_moved += bytes * number_before(plan, unit);
  const bool has_loop = read_loops(*this);
  for (const std::string& source : kernels_in(weft::source(formulas))) {
    const std::clock_t start = std::clock();
    const shim::Compilation compiled = compile_for_hopper(source);
    compile_ms += 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    spilled_bytes += static_cast<int>(number_before(compiled.log, " bytes spill stores"));
    has_wide_indices |= source.substr(source.rfind("const ", source.find("threadIdx")), 9) == "const i64";
    if (kernels++ > 0) continue;
    load_width = widest(compiled.ptx, "ld.global");
    store_width = widest(compiled.ptx, "st.global");
    registers = static_cast<int>(number_before(compiled.log, " registers"));
    shared_bytes = static_cast<int>(number_before(compiled.log, " bytes smem"));
    block_threads = static_cast<int>(number_after(source, "__launch_bounds__("));
    blocks *= number_after(source, "__cluster_dims__(", 1);
    if (!has_loop) instructions = instructions_in(compiled.cubin) * blocks * block_threads;
  }
}

// Registers are given out in eights, and each block has 1 KiB of shared memory set aside.
int Survey::resident_threads() const {
  const int by_registers = (64 << 10) / ((registers + 7) / 8 * 8 * block_threads);
  const int by_shared_memory = (228 << 10) / (shared_bytes + 1024);
  return block_threads * std::min({by_registers, by_shared_memory, 2048 / block_threads, 32});
}

}  // namespace test
