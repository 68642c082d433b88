// Agreeing costs one small vote. Only when it fails do the ranks exchange words, to say why.
#include "mpi/call.hpp"

#include <functional>

namespace weft::mpi {

Call::Call(Channel& channel, std::string_view operation) : channel_(channel), operation_(operation) {
  attempt([&] { state("a call of {}", operation); });
}

void Call::agree() {
  std::uint64_t digest = 0;
  for (const std::string& term : terms_) digest = digest * 0x9e3779b97f4a7c15 + std::hash<std::string>()(term);
  const Tally tally = channel_.vote(digest, has_failed_);
  if (tally.absentee) {
    fail("{}: rank {} has left, by destroying its Communicator or calling MPI_Finalize", operation_, *tally.absentee);
  }
  if (tally.objector) {
    fail("{}: on rank {}: {}", operation_, *tally.objector, text_from(*tally.objector, failure_).data());
  }
  if (!tally.is_unanimous) throw_first_difference();
  terms_.clear();
}

Call::Text Call::text_of(std::string_view words) {
  Text text{};
  words.copy(text.data(), text.size() - 1);
  return text;
}

Call::Text Call::text_from(int rank, Text text) const {
  check(MPI_Bcast(text.data(), text.size(), MPI_CHAR, rank, channel_.handle()));
  return text;
}

void Call::throw_first_difference() {
  for (const std::string& term : terms_) {
    const Text own = text_of(term);
    const Text first = text_from(0, own);
    if (const auto rank = channel_.vote(0, own != first).objector) {
      fail("{}: rank 0 has {}, but rank {} has {}", operation_, first.data(), *rank, text_from(*rank, own).data());
    }
  }
}

}  // namespace weft::mpi
