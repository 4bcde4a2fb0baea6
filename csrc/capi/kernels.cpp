#include <algorithm>

#include "capi/capi.hpp"
#include "explore/batch.hpp"
#include "policies/stateless.hpp"

namespace ocb {
namespace {

thread_local std::string message;

// No exception may cross into C.
template <class Work>
int reporting(Work work) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    message = error.what();
    return -1;
  }
}

template <class T>
Matrix optional(const char* name, const T* data, size_t rows, size_t columns = 1) {
  constexpr Scalar kType = std::is_same_v<T, double> ? Scalar::f64
                           : sizeof(T) == 1          ? Scalar::u8
                                                     : Scalar::i64;
  if (columns == 0 || columns > kMostActions) refuse("actions must be from 1 to ", kMostActions);
  return {name,    reinterpret_cast<const char*>(data),         kType,    rows,
          columns, static_cast<ptrdiff_t>(columns * sizeof(T)), sizeof(T)};
}

template <class T>
T* present(const char* name, T* data) {
  if (!data) refuse(name, " is NULL");
  return data;
}

template <class T>
Matrix required(const char* name, const T* data, size_t rows, size_t columns = 1) {
  return optional(name, present(name, data), rows, columns);
}

Cells cells_of(const void* table, size_t cell_bytes, size_t rounds, size_t policies) {
  if (cell_bytes != 1 && cell_bytes != 2) refuse("cell_bytes must be 1 or 2, not ", cell_bytes);
  if (rounds == 0 || policies == 0) refuse("table must not be empty");
  return {static_cast<const uint8_t*>(present("table", table)),
          rounds,
          policies,
          8 * cell_bytes,
          static_cast<ptrdiff_t>(policies * cell_bytes),
          static_cast<ptrdiff_t>(cell_bytes)};
}

// A refused call leaves `out` as it was.
template <class Fill>
void deliver(double* out, size_t count, Fill fill) {
  present("out", out);
  std::vector<double> result(count);
  fill(result.data());
  std::copy(result.begin(), result.end(), out);
}

}  // namespace

const ocb_api c_api = {
    OCB_API_VERSION,
    sizeof(ocb_api),
    [] { return message.c_str(); },
    [](const double* predictions, const uint8_t* mask, size_t rows, size_t actions, double gamma,
       double* out) {
      return reporting([&] {
        inverse_gap(required("predictions", predictions, rows, actions),
                    optional("mask", mask, rows, actions), gamma, present("out", out), true);
      });
    },
    [](const double* probabilities, const double* predictions, const uint8_t* mask, size_t rows,
       size_t actions, double k, double* out) {
      return reporting([&] {
        deliver(out, rows, [&](double* result) {
          certificate(required("probabilities", probabilities, rows, actions),
                      required("predictions", predictions, rows, actions),
                      optional("mask", mask, rows, actions), k, result);
        });
      });
    },
    [](const void* table, size_t cell_bytes, size_t rounds, size_t policies, const int64_t* played,
       const double* losses, const double* probabilities, double* out) {
      return reporting([&] {
        deliver(out, policies, [&](double* result) {
          policy_losses(cells_of(table, cell_bytes, rounds, policies),
                        required("played", played, rounds), required("losses", losses, rounds),
                        required("probabilities", probabilities, rounds), result);
        });
      });
    },
    [](const void* table, size_t cell_bytes, size_t rounds, size_t policies, const double* weights,
       size_t actions, double* out) {
      return reporting([&] {
        deliver(out, policies, [&](double* result) {
          policy_variances(cells_of(table, cell_bytes, rounds, policies),
                           required("weights", weights, rounds, actions), result);
        });
      });
    },
    [](const double* losses, double eta, const void* advice, size_t cell_bytes, size_t policies,
       size_t actions, double* out) {
      return reporting([&] {
        exp_weights(required("losses", losses, policies), eta,
                    cells_of(advice, cell_bytes, 1, policies), actions, present("out", out));
      });
    },
    [](const void* table, size_t cell_bytes, size_t rounds, size_t policies, size_t actions,
       double rho, const double* penalty, double* out) {
      return reporting([&] {
        deliver(out, policies, [&](double* result) {
          const WeightedPolicies members =
              low_variance_weights(cells_of(table, cell_bytes, rounds, policies), actions, rho,
                                   optional("penalty", penalty, policies));
          for (size_t m = 0; m < members.size(); ++m)
            result[members.policies[m]] = members.weights[m];
        });
      });
    },
};

}  // namespace ocb
