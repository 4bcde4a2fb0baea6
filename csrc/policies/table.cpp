// Policies that are stored as a table over integer contexts.
#include "policies/policy_class.hpp"

namespace ocb {
namespace {

class Table final : public PolicyClass {
 public:
  Table(const Cells& table, size_t actions) : PolicyClass(table.policies, actions), table_(table) {}

  void admit(const Context& context) const override { admit_row_number(context, table_.rows); }
  Range context_range() const override { return row_numbers(table_.rows); }

  std::unique_ptr<Advice> advise(const Contexts& contexts) const override {
    return std::make_unique<StoredAdvice>(table_, contexts);
  }

  void act(std::span<const Policy> policies, const Contexts& contexts,
           uint16_t* out) const override {
    const StoredAdvice advice(table_, contexts);
    for (size_t j = 0; j < contexts.count; ++j) {
      const size_t row = advice.table_row(j);
      for (size_t i = 0; i < policies.size(); ++i) {
        out[i * contexts.count + j] = table_(row, policies[i]);
      }
    }
  }

 private:
  Cells table_;
};

}  // namespace

std::shared_ptr<PolicyClass> table_class(const Cells& table, size_t actions) {
  return std::make_shared<Table>(table, actions);
}

void admit_row_number(const Context& context, size_t rows) {
  const bool none = context.kind == ContextKind::dense && context.features.size == 0;
  if (context.kind == ContextKind::integer || (none && rows == 1)) return;
  refuse("contexts of a table are the integers from 0 to ", rows - 1,
         ": one for a context, a 1-D array for a batch");
}

Range row_numbers(size_t rows) { return {0, static_cast<double>(rows - 1), "the table's rows"}; }

}  // namespace ocb
