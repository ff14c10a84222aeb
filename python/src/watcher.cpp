#include "watcher.hpp"

#include <nanobind/stl/string.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "bindings.hpp"

namespace markova::python {
namespace {

// Python only notes a signal, and acts on it when it next has the GIL. One iteration can outlast a
// user's patience, so this handler runs first and tells the engine. Only the main thread installs
// it.
std::atomic<bool> interrupted = false;
struct sigaction pythons_action;

void on_interrupt(int signal) {
  interrupted = true;
  pythons_action.sa_handler(signal);
}

bool install_handler() {
  struct sigaction present = {};
  sigaction(SIGINT, nullptr, &present);
  const auto handler = present.sa_handler;
  if ((static_cast<unsigned>(present.sa_flags) & unsigned{SA_SIGINFO}) != 0 || handler == SIG_DFL ||
      handler == SIG_IGN || handler == on_interrupt)
    return false;
  pythons_action = present;
  present.sa_handler = on_interrupt;
  sigaction(SIGINT, &present, nullptr);
  return true;
}

}  // namespace

Watcher::Watcher(nb::handle callback, nb::handle draw, bool on_main_thread)
    : callback_(callback),
      draw_(draw),
      on_main_thread_(on_main_thread),
      installed_(on_main_thread && install_handler()) {}

Watcher::~Watcher() { restore_handler(); }

void Watcher::restore_handler() {
  if (!std::exchange(installed_, false)) return;
  struct sigaction present = {};
  sigaction(SIGINT, nullptr, &present);
  if (present.sa_handler == on_interrupt) sigaction(SIGINT, &pythons_action, nullptr);
  interrupted = false;
}

const std::atomic<bool>* Watcher::interrupt_flag() const {
  return on_main_thread_ ? &interrupted : nullptr;
}

bool Watcher::report(const FitProgress& progress) {
  if (failure_) return false;
  if (callback_.is_none()) {
    // Taking the GIL from a busy thread costs milliseconds; an iteration may take microseconds.
    if (Clock::now() < next_check_) return true;
    next_check_ = Clock::now() + check_interval;
  }
  const nb::gil_scoped_acquire gil;
  if (!gil) return false;
  try {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (const std::string text = bar_.update(progress); !text.empty() && !draw_.is_none())
      draw_(text);
    if (callback_.is_none()) return true;
    const nb::object answer = callback_(progress.iteration, progress.log_likelihood);
    return answer.is_none() || static_cast<bool>(nb::bool_(answer));
  } catch (nb::python_error& error) {
    failure_.emplace(std::move(error));
    return false;
  }
}

bool Watcher::finish(bool keeps_result) {
  restore_handler();
  if (PyErr_CheckSignals() != 0) failure_.emplace();
  if (const std::string text = bar_.clear(); !text.empty() && !draw_.is_none()) draw_(text);
  if (!failure_) return false;
  if (keeps_result && failure_->matches(PyExc_KeyboardInterrupt)) return true;
  throw nb::python_error(std::move(*failure_));
}

}  // namespace markova::python
