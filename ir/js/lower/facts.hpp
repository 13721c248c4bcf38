// What lowering learns about arrays only after the code that depends on it is written: a later line of a loop may give
// a variable another array, or alias one that an earlier line wrote to. So a kernel is lowered again until nothing is
// new. Arrays and variables are known by the order in which they are met, which is the same each time.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <exception>
#include <list>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "ir/frontend/sampling.hpp"

namespace polykern::ir::js {

/// What a store does to a number: nothing for `Array`, and a conversion for each typed array.
enum class ArrayKind : std::uint8_t { any, f64, f32, i32, u32, i16, u16, i8, u8, u8_clamped };

struct ArrayLayout {
  std::vector<std::uint32_t> sizes{};  ///< Outermost first.
  ArrayKind kind = ArrayKind::any;

  bool operator==(const ArrayLayout&) const = default;
};

/// Local arrays that may be the same, since they are copied into one another.
struct AliasSet {
  static constexpr unsigned kShared = 1;        ///< One array may be in two places at once.
  static constexpr unsigned kWritten = 2;       ///< An element is assigned to.
  static constexpr unsigned kTagged = 4;        ///< An element may be a boolean or undefined.
  static constexpr unsigned kRowsReplaced = 8;  ///< A row is assigned to.

  AliasSet* merged_into = nullptr;
  unsigned traits = 0;
};

/// The arrays that a variable may hold.
struct PointsToSet {
  struct Option {
    enum class Kind : std::uint8_t { tensor, local, tuple };

    Kind kind = Kind::local;
    std::uint32_t input = 0;
    std::size_t count = 0;  ///< A tensor's indices so far, or a tuple's elements.
    std::array<Sampling, kMaxRank> sampling{};
    ArrayLayout layout{};
    AliasSet aliases{};
    std::vector<PointsToSet> elements{};
  };

  std::list<Option> options{};
  /// It is given both numbers and short reads, so those are numbers too, and the options do not count.
  bool holds_numbers = false;
};

class Facts {
 public:
  /// Thrown when what is being lowered has turned out to be of no use.
  struct Restart : std::exception {};

  /// Begins a round. Says whether one is needed.
  bool start_round() {
    if (std::exchange(stale_, false)) {
      alias_sets_.clear();
      points_to_.clear();
    }
    next_alias_set_ = next_points_to_ = 0;
    return std::exchange(learned_, false);
  }
  void note_change() { learned_ = true; }

  /// Whether anything tests for undefined. Only then is it followed which reads found no element.
  [[nodiscard]] bool tracks_absence() const { return tracks_absence_; }
  void note_test_for_undefined() { learned_ = !std::exchange(tracks_absence_, true) || learned_; }

  /// Whether a row of an input is ever used as an array, and not as a short read.
  bool uses_rows(std::uint32_t input) {
    asked_about_rows_ = true;
    return used_rows_.contains(input);
  }
  void note_rows_used(std::uint32_t input) {
    learned_ = (used_rows_.insert(input).second && asked_about_rows_) || learned_;
  }

  /// For the next allocation site, where an array is made, and that site's number.
  std::pair<AliasSet&, std::size_t> next_alias_set() {
    AliasSet& aliases = next(alias_sets_, next_alias_set_);
    return {aliases, next_alias_set_};
  }
  PointsToSet& next_points_to() { return next(points_to_, next_points_to_); }

  static AliasSet& root(AliasSet& aliases) {
    AliasSet* found = &aliases;
    while (found->merged_into != nullptr) found = found->merged_into;
    if (found != &aliases) aliases.merged_into = found;
    return *found;
  }
  static bool has(AliasSet& aliases, unsigned traits) { return (root(aliases).traits & traits) == traits; }

  void add(AliasSet& aliases, unsigned traits) {
    learned_ = learned_ || !has(aliases, traits);
    root(aliases).traits |= traits;
  }

  void merge(AliasSet& a, AliasSet& b) {
    if (&root(a) == &root(b)) return;
    root(a).traits |= root(b).traits;
    root(b).merged_into = &root(a);
    learned_ = true;
  }

  /// What the elements of the `new Array(n)` at a site are. They are numbers until one is given an array.
  [[nodiscard]] ArrayLayout rows_of(std::size_t site) const {
    return rows_.contains(site) ? rows_.at(site) : ArrayLayout{};
  }

  void learn_rows(std::size_t site, const ArrayLayout& rows) {
    rows_[site] = rows;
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

  std::deque<AliasSet> alias_sets_;
  std::deque<PointsToSet> points_to_;
  std::map<std::size_t, ArrayLayout> rows_;
  std::set<std::uint32_t> used_rows_;
  std::size_t next_alias_set_ = 0;
  std::size_t next_points_to_ = 0;
  bool learned_ = true;
  bool stale_ = false;
  bool tracks_absence_ = false;
  bool asked_about_rows_ = false;
};

}  // namespace polykern::ir::js
