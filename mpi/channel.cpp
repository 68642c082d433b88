// Votes, and the last votes of channels that are gone, which MPI_Finalize completes.
#include "mpi/channel.hpp"

#include <array>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <weft/error.hpp>

namespace weft::mpi {
namespace {

/// Ballots are combined by the maximum of each field. A rank is written as its distance from the end, and none as 0.
struct Ballot {
  std::int64_t digest = 0;
  std::int64_t negated_digest = 0;
  std::int64_t objector = 0;
  std::int64_t absentee = 0;

  /// A last vote must not block, and only a non-blocking collective matches one that does not.
  int cast(MPI_Comm handle, MPI_Request& request) {
    return MPI_Iallreduce(MPI_IN_PLACE, this, sizeof *this / sizeof digest, MPI_INT64_T, MPI_MAX, handle, &request);
  }
};

bool is_finalized() {
  int flag = 0;
  MPI_Finalized(&flag);
  return flag != 0;
}

}  // namespace

/// The end of a channel's life, which may come after its destructor.
struct Channel::Seat {
  void leave() {
    if (std::exchange(owes_vote, false)) last_vote.cast(handle, request);
  }
  bool has_left() {
    int is_done = 0;
    return !owes_vote && (MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done != 0);
  }
  void finish() {
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&handle);
  }

  MPI_Comm handle;
  Ballot last_vote;
  bool owes_vote = true;
  bool is_in_use = true;
  MPI_Request request = MPI_REQUEST_NULL;
};

namespace {

class Seats {
 public:
  /// Never destroyed, since a channel may outlive `main`.
  static Seats& all() {
    static Seats& seats = *new Seats;
    return seats;
  }

  void add(const std::shared_ptr<Channel::Seat>& seat) {
    const std::scoped_lock lock(mutex_);
    seats_.push_back(seat);
  }

  /// Also frees the communicators that every rank has left by now.
  void vacate(Channel::Seat& seat) {
    const std::scoped_lock lock(mutex_);
    seat.is_in_use = false;
    seat.leave();
    std::erase_if(seats_, [](const auto& each) {
      const bool is_over = !each->is_in_use && each->has_left();
      if (is_over) each->finish();
      return is_over;
    });
  }

 private:
  /// `MPI_Finalize` deletes the attributes of `MPI_COMM_SELF` first, while MPI still works.
  Seats() {
    int key = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr));
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
    MPI_Comm_free_keyval(&key);
  }

  /// Every vote is cast before any is waited for, since another rank may be waiting on any of the channels.
  static int at_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
    const std::scoped_lock lock(all().mutex_);
    for (const auto& seat : all().seats_) seat->leave();
    for (const auto& seat : all().seats_) seat->finish();
    all().seats_.clear();
    return MPI_SUCCESS;
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Channel::Seat>> seats_;
};

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error("mpi: " + std::string(text.data(), length));
}

Channel::Channel(MPI_Comm application) {
  int flag = 0;
  MPI_Initialized(&flag);
  if (flag == 0) throw Error("Communicator: call MPI_Init first");
  if (is_finalized()) throw Error("Communicator: MPI_Finalize has been called");
  if (application == MPI_COMM_NULL) throw Error("Communicator: this rank was given MPI_COMM_NULL");
  check(MPI_Comm_test_inter(application, &flag));
  if (flag != 0) throw Error("Communicator: takes one group of ranks, not an intercommunicator");

  check(MPI_Comm_dup(application, &handle_));
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

Channel::Channel(Channel&& other) noexcept
    : handle_(std::exchange(other.handle_, MPI_COMM_NULL)),
      rank_(other.rank_),
      size_(other.size_),
      absentee_(other.absentee_),
      seat_(std::move(other.seat_)) {}

Channel::~Channel() {
  if (handle_ == MPI_COMM_NULL || is_finalized()) return;
  if (seat_) {
    Seats::all().vacate(*seat_);
  } else {
    Seat seat{handle_, {.absentee = size_ - rank_}};
    seat.leave();
    seat.finish();
  }
}

void Channel::enrol() {
  auto seat = std::make_shared<Seat>(Seat{handle_, {.absentee = size_ - rank_}});
  Seats::all().add(seat);
  seat_ = std::move(seat);
}

Tally Channel::vote(std::uint64_t digest, bool objects) {
  if (is_finalized()) throw Error("mpi: MPI_Finalize has been called");
  if (absentee_) return {false, {}, absentee_};

  const auto positive = static_cast<std::int64_t>(digest >> 1U);
  Ballot ballot{positive, -positive, objects ? size_ - rank_ : 0};
  MPI_Request request = MPI_REQUEST_NULL;
  check(ballot.cast(handle_, request));
  check(MPI_Wait(&request, MPI_STATUS_IGNORE));

  const auto rank_of = [&](std::int64_t field) {
    return field == 0 ? std::nullopt : std::optional(size_ - static_cast<int>(field));
  };
  absentee_ = rank_of(ballot.absentee);
  if (absentee_) seat_->owes_vote = false;
  return {ballot.digest == -ballot.negated_digest, rank_of(ballot.objector), absentee_};
}

}  // namespace weft::mpi
