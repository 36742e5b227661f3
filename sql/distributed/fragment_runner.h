#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "base/callback.h"
#include "base/result.h"
#include "sql/distributed/exchanges.h"
#include "sql/distributed/fragment.h"
#include "sql/exec/measure.h"
#include "sql/execute.h"

namespace colonnade::sql::distributed {

// Runs one site's fragments, side by side on the compute pool. All that it is given outlives it.
class FragmentRunner {
 public:
  FragmentRunner(const Fragments& fragments, const Exchanges& exchanges,
                 const QueryContext& context, bool measures);
  ~FragmentRunner();

  // For a fragment whose receivers have all spoken, and whose CTEs are made. `result` is used only
  // by the last one. `done` gets the number of rows, on any thread.
  void Start(size_t fragment, RowSink* result, Callback<void(Result<uint64_t>)> done);

  // Once none is running: for each of the site's fragments, what it sent to other nodes, and then
  // its operations from the top down.
  exec::Measures Measure(Site self) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace colonnade::sql::distributed
