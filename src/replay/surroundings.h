#pragma once

// What one attempt at a call reads from outside: arguments, variables and R's generator. An attempt
// may be given up at any step, and the function must then find all of these as they were.

#include <Rcpp/Lightest>
#include <cstdint>
#include <vector>

#include "bridge/changes.h"

namespace gpumat {

enum class Search : std::uint8_t { value, function, here_only };

// Whether reading that variable would force a promise.
bool would_force(SEXP symbol, SEXP environment, Search search);

class Surroundings {
 public:
  // `frame` is that of the running call. At a first look, outer variables may be promises too.
  Surroundings(SEXP frame, bool is_first_look) : frame_(frame), is_first_look_(is_first_look) {}

  // The symbols `<unbound>` and `<active>` stand for a variable that has no value to read.
  SEXP variable(SEXP symbol, SEXP environment, Search search);

  // Forces its promise.
  SEXP argument(SEXP symbol);

  // TRUE or FALSE. NA if the caller passed on an argument of its own that is missing.
  SEXP is_supplied(SEXP symbol, SEXP default_code) const;

  // Must come before each draw. False if the generator has state that cannot be put back.
  bool allows_drawing();

  // Whether a promise has changed a variable that was read before it, or any object in place.
  bool is_disturbed() const { return is_disturbed_; }

  // Takes back the draws. A promise cannot be forced twice, so what one changed is taken back too,
  // and it is replaced by another that changes it again.
  void rewind();

 private:
  struct Reading {
    SEXP symbol, environment;
    Search search;
    Rcpp::RObject value;
  };

  // What a promise did. The R functions take each part back, and do it again.
  struct Change {
    SEXP promise, home;
    Rcpp::List undo, redo;
  };

  SEXP forced(SEXP symbol, SEXP home, bool may_assign);

  SEXP frame_;
  bool is_first_look_;
  std::vector<Reading> readings_;
  std::vector<Change> changes_;
  Rcpp::RObject first_seed_;
  bool is_disturbed_ = false;
};

}  // namespace gpumat
