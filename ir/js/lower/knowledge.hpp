// What lowering learns about arrays only after the code that depends on it is written: a later line of a loop may give
// a variable another array, or alias one that an earlier line wrote to. So a kernel is lowered again until nothing is
// new. Arrays and variables are known by the order in which they are met, which is the same each time.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <list>
#include <map>
#include <utility>
#include <vector>

namespace polykern::ir::js {

/// What a store does to a number: nothing for `Array`, and a conversion for each typed array.
enum class Storage : std::uint8_t { any, f64, f32, i32, u32, i16, u16, i8, u8, u8_clamped };

struct Layout {
  std::vector<std::uint32_t> sizes{};  ///< Outermost first.
  Storage storage = Storage::any;

  bool operator==(const Layout&) const = default;
};

/// A set of local arrays that are copied into one another.
struct Family {
  static constexpr unsigned kShared = 1;        ///< One array may be in two places at once.
  static constexpr unsigned kWritten = 2;       ///< An element is assigned to.
  static constexpr unsigned kTagged = 4;        ///< An element may be a boolean or undefined.
  static constexpr unsigned kRowsReplaced = 8;  ///< A row is assigned to.

  Family* merged_into = nullptr;
  unsigned traits = 0;
};

/// The arrays that a variable may hold.
struct Holdings {
  struct Option {
    enum class Kind : std::uint8_t { tensor, local, tuple };

    Kind kind = Kind::local;
    std::uint32_t input = 0;
    std::size_t count = 0;  ///< A tensor's indices so far, or a tuple's elements.
    Layout layout{};
    Family family{};
    std::vector<Holdings> elements{};
  };

  std::list<Option> options{};
};

class Knowledge {
 public:
  /// Thrown when what is being lowered has turned out to be of no use.
  struct Restart : std::exception {};

  /// Begins a round. Says whether one is needed.
  bool start_round() {
    if (std::exchange(stale_, false)) {
      families_.clear();
      holdings_.clear();
    }
    next_family_ = next_holdings_ = 0;
    return std::exchange(learned_, false);
  }
  void note_news() { learned_ = true; }

  /// Whether anything tests for undefined. Only then is it followed which reads found no element.
  [[nodiscard]] bool tracks_absence() const { return tracks_absence_; }
  void note_test_for_undefined() { learned_ = !std::exchange(tracks_absence_, true) || learned_; }

  /// For the next place where an array is made, with its number.
  std::pair<Family&, std::size_t> next_family() {
    Family& family = next(families_, next_family_);
    return {family, next_family_};
  }
  Holdings& next_holdings() { return next(holdings_, next_holdings_); }

  static Family& root(Family& family) {
    Family* found = &family;
    while (found->merged_into != nullptr) found = found->merged_into;
    if (found != &family) family.merged_into = found;
    return *found;
  }
  static bool has(Family& family, unsigned traits) { return (root(family).traits & traits) == traits; }

  void add(Family& family, unsigned traits) {
    learned_ = learned_ || !has(family, traits);
    root(family).traits |= traits;
  }

  void merge(Family& a, Family& b) {
    if (&root(a) == &root(b)) return;
    root(a).traits |= root(b).traits;
    root(b).merged_into = &root(a);
    learned_ = true;
  }

  /// What the elements of the `new Array(n)` at a place are. They are numbers until one is given an array.
  [[nodiscard]] Layout rows_of(std::size_t place) const { return rows_.contains(place) ? rows_.at(place) : Layout{}; }

  void learn_rows(std::size_t place, const Layout& rows) {
    rows_[place] = rows;
    stale_ = learned_ = true;
  }
  /// Whether this round has used a layout that is now known to be wrong. It goes on only to learn more, and what looks
  /// like a mistake in the kernel may be none.
  [[nodiscard]] bool is_stale() const { return stale_; }

  /// The steps of all rounds so far.
  std::size_t steps = 0;

 private:
  template <typename Entry>
  static Entry& next(std::deque<Entry>& entries, std::size_t& index) {
    if (index == entries.size()) entries.emplace_back();
    return entries[index++];
  }

  std::deque<Family> families_;
  std::deque<Holdings> holdings_;
  std::map<std::size_t, Layout> rows_;
  std::size_t next_family_ = 0;
  std::size_t next_holdings_ = 0;
  bool learned_ = true;
  bool stale_ = false;
  bool tracks_absence_ = false;
};

}  // namespace polykern::ir::js
