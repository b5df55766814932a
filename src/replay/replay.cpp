#include "replay/replay.h"

#include "blas/split_sums.h"
#include "bridge/session.h"
#include "fuse/deferred.h"
#include "fuse/map.h"
#include "fuse/warnings.h"
#include "index/streamed.h"
#include "memory/recovery.h"
#include "replay/device_steps.h"

namespace gpumat {
namespace {

// Ends a replay that cannot go on.
struct Miss {};

// The function's own steps will give them again, with their own calls. Tells if there were any.
bool drop_prompt_warnings() {
  bool has_warned = false;
  for (Warning& warning : take_warnings()) {
    has_warned |= !warning.is_late;
    if (warning.is_late) warn(std::move(warning.message), true);
  }
  return has_warned;
}

SEXP input_symbol(std::size_t position) {
  static std::vector<SEXP> symbols;
  while (symbols.size() <= position) {
    symbols.push_back(Rf_install(text(".", symbols.size() + 1).c_str()));
  }
  return symbols[position];
}

// A result may be so large that the program counts on its never existing.
bool is_worth_finishing(const Array& x) {
  return is_deferred(x) || !would_crowd(x.device(), x.buffer->bytes());
}

// The values of one replay.
class Run {
 public:
  Run(Surroundings& surroundings, std::size_t most_steps)
      : surroundings_(surroundings), values_(most_steps), objects_(most_steps) {}

  ~Run() {
    // R would count them as shared for as long as the list held them, and copy them to change them.
    for (int number = 0; number < static_cast<int>(values_.size()); number++) drop_object(number);
    drop_prompt_warnings();
    for (Warning& warning : news_) warn(std::move(warning.message), warning.is_late);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // What the step gives R, or null if it has nothing to be checked. A check that has never failed
  // is assumed to hold.
  SEXP perform(const Step& step, int number, bool has_never_failed) {
    if (assumptions_.are_open() && cannot_be_taken_back(step)) confirm_assumptions();
    SEXP object = act(step, values_[number], has_never_failed);
    if (step.action == Action::output) confirm_assumptions();
    if (object != nullptr) SET_VECTOR_ELT(objects_, number, object);
    if (surroundings_.is_disturbed()) throw Miss{};
    return object;
  }

  // Memory goes back to the pool at once, and waits for no collection.
  void release_after(const Step& step, int number, const Recording& recording) {
    if (step.action == Action::result && step.last_use <= number) run_for_warnings(values_[number]);
    for (const int input : step.inputs) {
      if (recording[input]->last_use <= number) release(input);
    }
    if (step.last_use <= number) release(number);
  }

 private:
  template <class Body>
  auto on_device(const Body& body) -> decltype(body()) {
    auto result = with_recovery([&] {
      auto made = body();
      if (drop_prompt_warnings()) throw Miss{};
      return made;
    });
    for (Warning& warning : take_warnings()) news_.push_back(std::move(warning));
    return result;
  }

  // Other code may run, or a kernel may warn of an overflow that the function would not meet.
  bool cannot_be_taken_back(const Step& step) const {
    if (step.action == Action::variable) {
      return would_force(step.object, step.environment, step.search);
    }
    return step.action == Action::argument || (step.action == Action::call && !step.is_quiet) ||
           (assumptions_.have_a_condition() && step.op == "integer_sum");
  }

  void confirm_assumptions() {
    if (assumptions_.are_open() && !on_device([&] { return assumptions_.hold(); })) throw Miss{};
  }

  // False unless the guard is of one logical value that is still on the device.
  bool assumes(const Step& guard, int input) {
    SEXP expected = VECTOR_ELT(guard.expected, 0);
    const bool is_flag = TYPEOF(expected) == LGLSXP && XLENGTH(expected) == 1 &&
                         LOGICAL_ELT(expected, 0) != NA_LOGICAL;
    if (!is_flag || !values_[input].cells || !Rf_isNull(known_object(input))) return false;
    const auto& fact = std::get<Array>(*values_[input].cells);
    const bool value = LOGICAL_ELT(expected, 0) != FALSE;
    guard.flag ? assumptions_.add_check(fact, value) : assumptions_.add_condition(fact, value);
    return true;
  }

  void release(int number) {
    values_[number].cells.reset();
    values_[number].positions.reset();
    drop_object(number);
  }

  void drop_object(int number) {
    if (known_object(number) != R_NilValue) SET_VECTOR_ELT(objects_, number, R_NilValue);
  }

  // Base R computes a plain value, and warns, though nothing uses it.
  void run_for_warnings(const Value& unused) {
    if (!unused.form->is_plain() || !unused.cells || !holds_a_warning(*unused.cells)) return;
    on_device([&] { return evaluate(std::get<Array>(*unused.cells)), true; });
  }

  // NULL for cells that R has not needed yet.
  SEXP known_object(int number) const { return VECTOR_ELT(objects_, number); }

  SEXP object_at(int number) {
    const Value& value = values_[number];
    if (value.cells && Rf_isNull(known_object(number))) {
      const auto& cells = std::get<Array>(*value.cells);
      on_device([&] {
        if (is_worth_finishing(cells)) evaluate_after_sums(cells);
        return SET_VECTOR_ELT(objects_, number, value.form->filled_with(cells));
      });
    }
    return known_object(number);
  }

  SEXP listed(const Step& step) {
    const Rcpp::Shield<SEXP> list(Rf_allocVector(VECSXP, step.inputs.size()));
    // The device then works on all of them while the first is downloaded.
    std::vector<Array> results;
    for (const int input : step.inputs) {
      const auto& cells = values_[input].cells;
      if (cells && is_worth_finishing(std::get<Array>(*cells)))
        results.push_back(std::get<Array>(*cells));
    }
    on_device([&] {
      evaluate_together(results);
      std::for_each(results.begin(), results.end(), evaluate_after_sums);
      return true;
    });
    for (std::size_t i = 0; i < step.inputs.size(); i++) {
      SET_VECTOR_ELT(list, i, object_at(step.inputs[i]));
    }
    DUPLICATE_ATTRIB(list, step.object);
    return list;
  }

  SEXP called(const Step& step) {
    if (step.draws && !surroundings_.allows_drawing()) throw Miss{};
    const Rcpp::Shield<SEXP> scope(R_NewEnv(step.environment, FALSE, 0));
    for (std::size_t i = 0; i < step.inputs.size(); i++) {
      Rf_defineVar(input_symbol(i), object_at(step.inputs[i]), scope);
    }
    SEXP outcome = Rcpp::Rcpp_fast_eval(step.object, scope);
    if (step.is_quiet) return outcome;
    if (Rf_isNull(outcome)) throw Miss{};
    return VECTOR_ELT(outcome, 0);
  }

  Array computed(const Step& step) {
    Inputs inputs;
    inputs.reserve(step.inputs.size());
    for (const int input : step.inputs) inputs.push_back(&values_[input]);
    Array result = on_device(
        [&] { return reshaped_or_streamed(step.run(step, inputs), step.rows, step.cols); });
    // On a way that the function would not take, it must not get so far as to warn.
    if (assumptions_.have_a_condition() && holds_a_warning(result)) confirm_assumptions();
    if (step.is_eager) on_device([&] { return evaluate_unless_streamed(result), true; });
    return result;
  }

  SEXP act(const Step& step, Value& value, bool may_assume) {
    const int first = step.inputs.empty() ? 0 : step.inputs[0];
    switch (step.action) {
      case Action::constant: return step.flag ? Rf_duplicate(step.object) : step.object;
      case Action::option: return Rf_GetOption1(step.object);
      case Action::variable:
        return surroundings_.variable(step.object, step.environment, step.search);
      case Action::supply: return surroundings_.is_supplied(step.object, step.default_code);
      case Action::argument: return surroundings_.argument(step.object);
      case Action::element: return VECTOR_ELT(object_at(first), step.margin - 1);
      case Action::list: return listed(step);
      case Action::call: return called(step);
      case Action::guard: return may_assume && assumes(step, first) ? nullptr : object_at(first);
      case Action::finite:
        on_device([&] { return assume_finite(step, values_[first], assumptions_), true; });
        return nullptr;
      case Action::output: return object_at(first);
      case Action::operand:
        value.cells =
            on_device([&] { return operand_for(step, known_object(first), values_[first]); });
        return nullptr;
      case Action::positions:
        value.positions = on_device([&] {
          return positions_for(step, known_object(first), values_[first], assumptions_, may_assume);
        });
        return Rf_ScalarLogical(value.positions ? TRUE : FALSE);
      case Action::primitive: value.cells = computed(step); return nullptr;
      case Action::result:
        value.cells = on_device([&] { return array_for(step, values_[first]); });
        value.form = step.form ? &*step.form : nullptr;
        return nullptr;
    }
    return nullptr;
  }

  Surroundings& surroundings_;
  std::vector<Value> values_;
  Rcpp::List objects_;
  Assumptions assumptions_;

  // Warnings that the function would not give again, such as that of a lowered budget.
  std::vector<Warning> news_;
};

bool branches_at(std::size_t number, const Recording& current, const Recording& other) {
  return other.size() > number && other[number] != current[number] &&
         (number == 0 || other[number - 1] == current[number - 1]);
}

bool is_a_fork(std::size_t number, const Recording& current, const Recordings& recordings) {
  return std::any_of(recordings.begin(), recordings.end(),
                     [&](const auto& other) { return branches_at(number, current, *other); });
}

// One that is the same as `current` up to that step, and expects its value there.
const Recording* branch_for(SEXP value, std::size_t number, const Recording& current,
                            const Recordings& recordings) {
  for (const auto& other : recordings) {
    if (branches_at(number, current, *other) && (*other)[number]->accepts(value))
      return other.get();
  }
  throw Miss{};
}

Replayed followed(const Recordings& recordings, Surroundings& surroundings) {
  std::size_t most_steps = 0;
  for (const auto& recording : recordings) most_steps = std::max(most_steps, recording->size());
  Run run(surroundings, most_steps);
  const Recording* current = recordings.front().get();
  for (int number = 0;; number++) {
    const Step& next = *(*current)[number];
    const bool is_check = next.action == Action::guard || next.action == Action::positions;
    SEXP value = run.perform(next, number, is_check && !is_a_fork(number, *current, recordings));
    if (value != nullptr && !next.accepts(value)) {
      current = branch_for(value, number, *current, recordings);
    }
    const Step& step = *(*current)[number];
    if (step.action == Action::output) return {value, step.flag, current};
    run.release_after(step, number, *current);
  }
}

}  // namespace

std::optional<Replayed> replay(const Recordings& recordings, SEXP frame) {
  Surroundings surroundings(frame, false);
  // The function itself will meet most errors again, and report them in its own way.
  try {
    return followed(recordings, surroundings);
  } catch (const Miss&) {
  } catch (const TypeError&) {
    // Only a device without doubles finds one so late, and it reports that only once.
    throw;
  } catch (const Error&) {
  } catch (const std::bad_alloc&) {
  }
  surroundings.rewind();
  return std::nullopt;
}

}  // namespace gpumat
